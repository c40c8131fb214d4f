import { readFileSync } from 'node:fs'
import avsc from 'avsc'
import { expect, it } from 'vitest'
import { Config } from '../../schemas/config/config.js'
import type { Diagnosis } from '../../schemas/diagnosis.js'
import { diagnosisFormat } from '../../streams/pipeline/public-topics.js'
import { fullDiagnosis } from '../console/diagnosis.js'

const plain = fullDiagnosis()
const rich: Diagnosis = {
  ...plain,
  harm: 'Checkouts fail.',
  teams: ['payments'],
  causes: plain.causes.map((cause) => ({ ...cause, reason: 'oom-killed', namespace: 'shop' })),
  evidence: plain.evidence.map((fact) => ({ ...fact, key: 'k', namespace: 'shop' })),
}
const write = (value: Diagnosis, publish = {}) => diagnosisFormat.write('t', value, Config.parse({ publish }).publish)

it.each(['avro', 'json'])('newer fields change no byte of version 1, and version 2 carries them: %s', (encoding) => {
  expect(write(rich, { encoding })).toEqual(write(plain, { encoding }))
  const read = (version: number) =>
    diagnosisFormat.read({ headers: {}, ...write(rich, { encoding, version }), offset: 0, arrivedAtMs: 0 })
  expect(read(1)).toEqual(plain)
  expect(read(2)).toEqual(rich)
})

it('a consumer with its own copy of the version 1 schema decodes the default', () => {
  const schema = readFileSync(new URL('../../schemas/avro/Diagnosis.v1.avsc', import.meta.url), 'utf8')
  expect(avsc.Type.forSchema(JSON.parse(schema)).fromBuffer(write(rich).value).summary).toBe(rich.summary)
})
