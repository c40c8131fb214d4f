import { mkdtempSync, rmSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { onTestFinished } from 'vitest'
import { Config } from '../../schemas/config/config.js'
import { type Diagnosis, type Evidence, emptyVerdict } from '../../schemas/diagnosis.js'
import type { Incident } from '../../schemas/incident.js'
import { resourceOf } from '../../schemas/resource.js'
import type { WindowSummary } from '../../schemas/summary.js'
import type { MetricRecord } from '../../schemas/telemetry.js'
import { openStore, type Store } from '../../store/store.js'
import { Summarizer } from '../../streams/summarizer/summarizer.js'
import { isoTime } from '../../workflows/diagnosis.js'

export const config = Config.parse({})
export const WINDOW_MS = 60_000
export const minute = (count: number): number => Date.UTC(2024, 2, 1, 10) + count * WINDOW_MS

export interface Story {
  culprit?: string
  environment?: string
  firstMinute?: number
  minutes?: number
}

/** Three services' metrics every 10 s. The culprit burns CPU and is slow from the 30th minute to the 38th. */
export function metrics({ culprit = 'cart', environment = 'default', firstMinute = 0, minutes = 75 }: Story = {}) {
  const records: MetricRecord[] = []
  for (let tick = 0; tick < minutes * 6; tick++) {
    for (const [index, service] of ['cart', 'catalog', 'payment'].entries()) {
      const burning = service === culprit && tick >= 30 * 6 && tick < 38 * 6
      const noise = 1 + 0.03 * Math.sin(tick * 1.7 + index)
      const values = { cpu_usage_percent: burning ? 95 : 12, latency_ms: burning ? 900 : 40, memory_mb: 200 }
      for (const [name, value] of Object.entries(values)) {
        records.push({
          signal: 'metric',
          timeUs: (minute(firstMinute) + tick * 10_000) * 1000,
          resource: resourceOf({ environment, service }),
          ...{ name, unit: '', labels: '', kind: 'gauge', value: value * noise, observations: null },
        })
      }
    }
  }
  return records
}

export function windows(story?: Story): WindowSummary[] {
  const summarizer = new Summarizer({ windowMs: WINDOW_MS, limits: config.limits })
  for (const record of metrics(story)) summarizer.add(record)
  return summarizer.closeThrough(Number.POSITIVE_INFINITY)
}

export function incident(fields: Partial<Incident> = {}): Incident {
  return {
    ...{ id: 'abc123', environment: 'default', suspects: ['cart'] },
    ...{ startedAtMs: minute(30), detectedAtMs: minute(31), lastSeenAtMs: minute(38), resolvedAtMs: null },
    checkpointsMs: [minute(32)],
    ...fields,
  }
}

export function fact(component: string, role: string, fields: Partial<Evidence> = {}): Evidence {
  return {
    ...{ id: `${component}-${role}`, modality: 'metric', component, service: component, role, signal: role },
    ...{ text: `${role} rose on ${component}`, direction: 'up', shape: 'level shift up', since: isoTime(minute(30)) },
    ...{ baseline: 1, observed: 9, unit: '', strength: 0.9, points: [] },
    ...fields,
  }
}

export function diagnosis(fields: Partial<Diagnosis> = {}, culprit = 'cart', role = 'cpu'): Diagnosis {
  const evidence = [fact(culprit, role), fact(culprit, 'latency', { strength: 0.5 }), fact('front', 'latency')]
  const cited = evidence.slice(0, 2).map(({ id }) => id)
  return {
    ...emptyVerdict(minute(30), `${culprit} is short of ${role}.`),
    ...{ schemaVersion: 1, incidentId: 'abc123', environment: 'default', sequence: 1, asOf: isoTime(minute(32)) },
    ...{ status: 'diagnosed', evidence, revisions: [], precedents: [] },
    causes: [
      { component: culprit, service: culprit, family: 'cpu', type: 'cpu saturation', confidence: 0.9, evidence: cited },
    ],
    ...fields,
  }
}

export function temporaryFolder(): string {
  const folder = mkdtempSync(join(tmpdir(), 'faultline-test-'))
  onTestFinished(() => rmSync(folder, { recursive: true, force: true }))
  return folder
}

export async function testStore(...args: Partial<Parameters<typeof openStore>>): Promise<Store> {
  const store = await openStore(args[0] ?? ':memory:', args[1])
  onTestFinished(() => store.close())
  return store
}

/** A store that holds the default story's windows and this incident. */
export async function storeWith(stored: Incident, location?: string): Promise<Store> {
  const store = await testStore(location)
  await store.atomically(async (records) => {
    for (const window of windows()) await records.windows.put(window)
    await records.incidents.put(stored, { due: false })
  })
  return store
}
