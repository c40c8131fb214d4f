import type { Diagnosis, Evidence } from '../../schemas/diagnosis.js'

export const ONSET_MS = Date.parse('2025-03-01T14:30:00Z')
const at = (seconds: number) => new Date(ONSET_MS + seconds * 1000).toISOString()

function evidence(id: string, component: string, fields: Partial<Evidence>): Evidence {
  const { baseline = 0.01, observed = 0.6 } = fields
  const points = Array.from({ length: 24 }, (_, index) => ({
    atMs: ONSET_MS + (index - 15) * 10_000,
    value: (index > 15 ? observed : baseline) * (1 + Math.sin(index * 2) / 12),
  }))
  const moved = { direction: 'up', shape: 'level shift up', since: at(0), strength: 0.9, baseline, observed } as const
  const what = { modality: 'trace', signal: 'POST /entries', role: 'errors', unit: 'share' } as const
  const text = 'the failure rate of "POST /entries" rose from 1% to 60%'
  return { id, component, service: component, text, ...what, ...moved, points, ...fields }
}

/** A diagnosis with something in every part, in which `culprit` fails, among `bystanders` more services. */
export function fullDiagnosis(culprit = 'ledger', bystanders = 2): Diagnosis {
  const others = Array.from({ length: bystanders }, (_, index) => `service-${index}`)
  return {
    schemaVersion: 1,
    incidentId: 'a1b2c3d4e5',
    environment: 'production',
    sequence: 1,
    asOf: at(80),
    detectedAt: at(20),
    status: 'diagnosed',
    startedAt: at(0),
    summary: `${culprit} began to fail 60% of its requests, and the failures reached gateway through orders.`,
    severity: 'critical',
    reasoner: 'rules',
    causes: [
      {
        component: `${culprit}-7`,
        service: culprit,
        family: 'code',
        type: 'failing requests',
        confidence: 0.91,
        evidence: ['e1', 'e2', 'e3'],
      },
      { component: 'node-3', family: 'cpu', type: 'cpu saturation', confidence: 0.06, evidence: [] },
    ],
    evidence: [
      evidence('e1', culprit, { traceId: '4bf92f3577b34da6a3ce929d0e0e4736' }),
      evidence('e2', culprit, {
        modality: 'log',
        text: 'an error line appeared',
        sample: `${culprit}: no such account`,
      }),
      evidence('e3', culprit, { modality: 'metric', text: 'memory rose', unit: 'By', baseline: 2e8, observed: 9e8 }),
      evidence('e4', 'gateway', { points: [] }),
    ],
    chain: [
      { stage: 'cause', component: `${culprit}-7`, text: `${culprit} fails its requests`, evidence: ['e1'] },
      { stage: 'impact', component: 'gateway', text: 'gateway fails for its users', evidence: ['e4'] },
    ],
    ruledOut: [{ component: 'gateway', reason: `it fails only when ${culprit} does`, evidence: ['e4'] }],
    calls: [
      { caller: 'gateway', callee: 'orders' },
      { caller: 'orders', callee: culprit },
      ...others.flatMap((callee, index) => [
        { caller: index < 5 ? 'gateway' : `service-${Math.floor(index / 4) - 1}`, callee },
        ...(index % 7 === 6 ? [{ caller: `service-${index - 5}`, callee }] : []),
      ]),
    ],
    changes: [`${culprit} went from version 1.4 to 1.5`],
    missing: ['orders sends no logs'],
    degraded: [],
    steps: [
      { agent: 'detective', action: 'follow the failing calls', observation: `They end at ${culprit} (e1, e4, e99).` },
    ],
    nextSteps: [`Roll back the last change to ${culprit}.`, 'Read a failing trace.'],
    revisions: [
      { asOf: at(20), cause: 'orders' },
      { asOf: at(40), cause: culprit },
      { asOf: at(80), cause: culprit },
    ],
    precedents: [{ incidentId: '0f9e8d7c6b', similarity: 0.87, lesson: `Rolling ${culprit} back mended it.` }],
  }
}
