import { readFileSync } from 'node:fs'
import { expect, test } from 'vitest'
import { InputError } from '../../schemas/errors.js'
import { readFile } from './read.js'

const fixture = (name: string): Buffer => readFileSync(new URL(`fixtures/${name}.parquet`, import.meta.url))

function changed(name: string, soundHex: string, damagedHex: string): Buffer {
  const bytes = fixture(name)
  bytes.write(damagedHex, bytes.indexOf(soundHex, 0, 'hex'), 'hex')
  return bytes
}

test.each(['uncompressed', 'lz4-checksums'])('the sound file %s is read, with its column of nulls', async (name) => {
  const { rows } = await readFile('sound.parquet', fixture(name))
  expect(rows).toHaveLength(20)
  expect(rows.at(-1)).toMatchObject({ service: 'web', value: 1.5 })
})

test.each([
  ['a length that leads back to its own header', changed('uncompressed', '1506150e150e5c', '1506150e152f5c')],
  ['a run of a billion values', changed('uncompressed', '0128002801', '00feffff7f')],
  ['a changed letter under a checksum', changed('lz4-checksums', '63617274', '64617274')],
])('a page with %s is refused', async (_, bytes) => {
  await expect(readFile('bad.parquet', bytes)).rejects.toThrow(
    /bad.parquet as Parquet: a page of the column "service" is damaged$/,
  )
})

test('a file that was cut off is refused', async () => {
  await expect(readFile('bad.parquet', fixture('metrics').subarray(0, 500))).rejects.toThrow('it is cut off')
})

test('damage at any place ends in rows or in an explanation', async () => {
  const sound = fixture('uncompressed')
  for (let at = 4; at < sound.length - 8; at += 3) {
    const damaged = Buffer.from(sound).fill(0xff, at, at + 3)
    const outcome = await readFile('bad.parquet', damaged).catch((error: unknown) => error)
    if (outcome instanceof Error) expect(outcome, `byte ${at}`).toBeInstanceOf(InputError)
    else expect(outcome).toHaveProperty('rows')
  }
})
