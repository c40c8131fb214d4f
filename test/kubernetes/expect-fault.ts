import { expect } from 'vitest'
import { ClusterReport } from '../../schemas/cluster-report.js'
import { type Raw, reportOn, stateOf } from './objects.js'

/** The one fault, something that its facts must quote, the cluster, and its logs. */
export type Case = [fault: string, quoted: string, objects: Raw[], logs?: Record<string, string>]

export function expectFault(...[expected, quoted, objects, logs = {}]: Case): void {
  const report = ClusterReport.parse(reportOn(stateOf(objects, logs)))
  expect(report.faults.map(({ component, reason }) => `${component} ${reason}`)).toEqual([expected])
  const [fault] = report.faults
  expect(fault?.confidence).toBeGreaterThanOrEqual(0.6)
  expect(fault?.facts.map(({ text }) => text).join('\n')).toContain(quoted)
  expect(fault?.nextSteps.length).toBeGreaterThan(0)
}
