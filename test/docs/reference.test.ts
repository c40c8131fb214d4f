import { readFileSync } from 'node:fs'
import { expect, test } from 'vitest'
import { configurationKeys, reference } from '../../scripts/reference.js'

/** The formatter pads the tables. */
const unpadded = (text: string) => text.replace(/ +/g, ' ').replace(/-{3,}/g, '---')

test('docs/reference.md is current; "npm run reference" writes it', () => {
  expect(unpadded(readFileSync('docs/reference.md', 'utf8'))).toBe(unpadded(reference()))
})

test('every key of the configuration has a description', () => {
  const keys = configurationKeys().flat()
  expect(keys).toContainEqual(expect.objectContaining({ path: 'kafka.idleTimeout', fallback: '`10s`' }))
  expect(keys.filter((key) => !key.isSection && !key.description).map((key) => key.path)).toEqual([])
})
