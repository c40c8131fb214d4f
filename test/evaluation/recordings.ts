import { mkdirSync, writeFileSync } from 'node:fs'
import { dirname, join } from 'node:path'
import type { MetricRecord } from '../../schemas/telemetry.js'
import { isoTime } from '../../workflows/diagnosis.js'
import { metrics, minute } from '../workflows/scenario.js'

export const at = (minutes: number): string => isoTime(minute(minutes))
export const jsonLines = (...rows: object[]): string => rows.map((row) => `${JSON.stringify(row)}\n`).join('')

export function writeFiles(folder: string, files: Record<string, string>): void {
  for (const [name, content] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, name)), { recursive: true })
    writeFileSync(join(folder, name), content)
  }
}

export function metricsCsv(records: MetricRecord[]): string {
  const rows = records.map(({ timeUs, resource, name, value }) => [timeUs / 1000, resource.service, name, value])
  return ['timestamp,service,metric,value', ...rows].join('\n')
}

/** A recording in which the culprit burns CPU from the 30th minute. */
export function writeRecording(folder: string, culprit: string, label: object): void {
  writeFiles(folder, {
    'telemetry/metrics.csv': metricsCsv(metrics({ culprit, minutes: 45 })),
    'queries.jsonl': jsonLines({ id: 'one', from: at(29), to: at(36) }),
    'labels.jsonl': jsonLines({ id: 'one', start: at(30), ...label }),
    'quiet.jsonl': jsonLines({ from: at(10), to: at(25) }),
  })
}
