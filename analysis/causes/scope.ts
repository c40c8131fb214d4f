import type { Scope } from '../../schemas/case-file.js'
import type { Assessment, Narrowing } from '../assess.js'
import type { Deviation } from '../deviations/deviation.js'
import type { Finding } from '../findings/rule.js'
import { WEIGHTS } from '../weights.js'
import { areConnected } from './connection.js'
import { blameOf, type Suspect } from './suspect.js'

/** Trouble that begins this long after an incident was detected, or two of its readings, cannot have caused it. */
const LATE_MS = 30_000

function ofIncident(
  { scan, suspects, topology }: Assessment,
  { entity, detectedAtMs }: NonNullable<Scope['focus']>,
): Deviation[] {
  const focus: Suspect = suspects.find(({ id }) => id === entity) ?? { id: entity, findings: [], score: 0 }
  const upstream = topology.upstreamOf(entity)
  const isLate = ({ deviation: { sinceMs, intervalMs } }: Finding): boolean =>
    sinceMs > detectedAtMs + Math.max(LATE_MS, 2 * intervalMs)
  const foreign = suspects.flatMap((suspect) => {
    if (suspect === focus) return suspect.findings.filter((finding) => isLate(finding) && finding.explainedBy)
    if (!areConnected(focus, suspect, suspects, topology)) return suspect.findings
    const late = suspect.findings.filter(isLate)
    // Harm may reach the callers late, but a late failure of their own is another incident.
    const isHarm = upstream.has(suspect.id) && late.every((finding) => blameOf(finding) < WEIGHTS.troubled)
    const isOwnHarm = (finding: Finding): boolean =>
      finding.explainedBy === undefined || upstream.has(finding.explainedBy)
    return isHarm ? late.filter((finding) => !isOwnHarm(finding)) : late
  })
  const left = new Set(foreign.map(({ deviation }) => deviation.signal.key))
  return scan.deviations.filter(({ signal }) => !left.has(signal.key))
}

/** Leaves out trouble that is somebody else's: what nothing connects to the incident, and what began after it. */
export function narrowingTo({ focus, within }: Scope): Narrowing | undefined {
  if (focus) return (whole) => ofIncident(whole, focus)
  if (!within) return undefined
  return ({ scan, topology }) => {
    const tenants = topology.tenants()
    const needed = within.flatMap((id) => [id, ...topology.calls.dependenciesOf(id), ...(tenants.get(id) ?? [])])
    const inside = new Set(needed.flatMap((id) => [id, ...topology.nodesOf(id)]))
    const reaches = ({ latest }: Deviation): boolean =>
      latest.fault?.affected.some(({ name }) => inside.has(name)) ?? false
    return scan.deviations.filter((deviation) => inside.has(deviation.signal.entity) || reaches(deviation))
  }
}
