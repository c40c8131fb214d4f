import { readFileSync } from 'node:fs'
import { expect, test } from 'vitest'
import { Config } from '../../schemas/config/config.js'
import { FORMAT_HEADER, RouterCheckpoint, SentinelCheckpoint, SummarizerCheckpoint } from '../../schemas/topics.js'
import { readAvro } from '../../streams/pipeline/messages.js'
import { diagnosisFormat, enrichedAlertFormat } from '../../streams/pipeline/public-topics.js'
import { readCheckpoint } from '../../streams/pipeline/stage.js'
import { fullDiagnosis } from '../console/diagnosis.js'
import { CHECKPOINTS, frozenSchema, jsonFixture, messagesOf } from './fixtures.js'

const { publish } = Config.parse({})
const stored = jsonFixture('sqlite.json.gz')

test("every message of the release's internal topics is read", () => {
  const records = messagesOf('release.records').map((message) => readAvro(message, 'spans', 'records', 'marks'))
  expect(new Set(records.map(({ kind }) => kind))).toEqual(new Set(['spans', 'records', 'marks']))
  const summaries = messagesOf('release.summaries').map((message) => readAvro(message, 'partial', 'progress'))
  expect(new Set(summaries.map(({ kind }) => kind))).toEqual(new Set(['partial', 'progress']))
})

test.each([
  ['release.router', RouterCheckpoint],
  ['release.summarizer', SummarizerCheckpoint],
  ['release.sentinel', SentinelCheckpoint],
])('the checkpoints of %s are read', (group, contract) => {
  for (const position of CHECKPOINTS[group]) {
    const { version: _, ...remembered } = JSON.parse(position.metadata)
    expect(readCheckpoint(contract, position)).toMatchObject(remembered)
  }
})

test.each([
  ['Diagnosis', 'release.diagnoses', diagnosisFormat, stored.diagnoses.flat()],
  ['EnrichedAlert', 'release.enriched-alerts', enrichedAlertFormat, stored.alerts],
] as const)("the release's %s is read, and by default written with the same bytes", (name, topic, format, values) => {
  const messages = messagesOf(topic)
  expect(messages.map(format.read)).toEqual(expect.arrayContaining(values))
  for (const message of messages) {
    const { headers, value } = format.write(topic, format.read(message), publish)
    expect({ headers, value }).toEqual({ headers: message.headers, value: message.value })
  }
  expect(JSON.parse(readFileSync(`schemas/avro/${name}.v1.avsc`, 'utf8'))).toEqual(jsonFixture(`${name}.v1.avsc`))
})

test("today's diagnosis decodes with a copy of the first schema", () => {
  const diagnosis = fullDiagnosis()
  diagnosis.causes[0].reason = 'cpu-saturation'
  const { headers, value } = diagnosisFormat.write('diagnoses', diagnosis, publish)
  expect(headers).toEqual({ [FORMAT_HEADER]: 'faultline.Diagnosis/1' })
  expect(frozenSchema('Diagnosis').fromBuffer(value)).toMatchObject({
    summary: diagnosis.summary,
    causes: diagnosis.causes.map(({ component, confidence }) => ({ component, confidence })),
    nextSteps: diagnosis.nextSteps,
  })
})
