import type { Signal } from '../../schemas/series.js'
import { best } from '../collections.js'
import type { Deviation } from '../deviations/deviation.js'
import type { Topology } from '../entities/topology.js'
import type { Finding } from '../findings/rule.js'
import { hasRole, type Role } from '../signals/roles.js'
import { ramp } from '../statistics.js'
import { WEIGHTS } from '../weights.js'
import { outlasts, overlap, precedes } from './order.js'
import { blameOf, explain, type Suspect } from './suspect.js'

/** A delay this long may well make its callers give up. */
const TIMEOUT_MS = 1000

/** How long a failure may take to show in another service, which may first wait and retry. */
const SPREAD_MS = 120_000

/** No dependency can be to blame for what a span did before it had called any. */
const mayBeSymptom = (finding: Finding): boolean =>
  (finding.spreads !== 'none' || finding.explainableBy !== undefined) &&
  !(finding.deviation.signal.role === 'call-sequence' && finding.deviation.signal.step?.after === '')

const metricOf = ({ signal }: Deviation): string | undefined => signal.name.split('{', 1)[0]
const sameMeasure = (a: Deviation, b: Deviation): boolean =>
  a.signal.modality === 'metric' &&
  metricOf(a) === metricOf(b) &&
  a.signal.role === b.signal.role &&
  a.signal.tail === b.signal.tail

const isSpanDelay = ({ signal }: Deviation): boolean => signal.unit === 'ms' && !signal.guessed

/** Whether a dependency's finding is of a kind and a size to account for a finding in one of its callers, from 0 to 1. */
function isEnoughFor(cause: Finding, symptom: Finding): number {
  const [a, b] = [cause.deviation, symptom.deviation]
  const comparableHarm = ramp(a.harm / b.harm, 0.1, 0.5)
  if (sameMeasure(a, b)) return comparableHarm * ramp(a.strength / b.strength, 0.1, 0.4)
  const comparableTrouble = ramp(cause.trouble / symptom.trouble, 0.3, 0.7)
  if (isSpanDelay(a)) {
    if (isSpanDelay(b)) return comparableTrouble * ramp(a.harm / b.harm, 0.02, 0.1)
    return comparableTrouble * (symptom.spreads === 'failure' ? ramp(a.observed, TIMEOUT_MS / 4, TIMEOUT_MS) : 1)
  }
  if (cause.spreads === 'none' || hasRole(a.signal, 'pool') || hasRole(b.signal, 'pool', 'backlog', 'consumption'))
    return comparableTrouble
  // Failures become retries and timeouts, which take time.
  if (cause.spreads === 'failure' && symptom.spreads === 'delay' && hasRole(a.signal, 'errors'))
    return comparableTrouble * ramp(a.observed, 0.1, 0.3)
  if (cause.spreads !== symptom.spreads) return 0
  const areMetrics = [a, b].map(({ signal }) => signal.modality === 'metric')
  if (cause.spreads === 'failure')
    return areMetrics[0] ? comparableTrouble : comparableHarm * ramp(cause.trouble / symptom.trouble, 0.15, 0.5)
  // Two different latency metrics may be in different units, or different percentiles.
  return areMetrics.every(Boolean) ? 0 : comparableTrouble
}

function accountsFor(cause: Finding, symptom: Finding): number {
  const isPossible = symptom.explainableBy?.includes(cause.deviation.signal.role as Role) ?? true
  if (!isPossible || !precedes(cause.deviation, symptom.deviation)) return 0
  return isEnoughFor(cause, symptom) * ramp(outlasts(cause.deviation, symptom.deviation), 0.3, 0.6)
}

/**
 * With no call graph, a service may still be waiting for another: if that one is normally quicker, as anything that it
 * waits for must be, and has been delayed by a comparable time.
 */
function mayAccountFor({ deviation: a }: Finding, { deviation: b }: Finding): number {
  if (a.signal.role !== 'latency' || !sameMeasure(a, b) || !precedes(a, b) || a.effect <= b.effect) return 0
  return a.baseline < b.baseline ? ramp((a.observed - a.baseline) / (b.observed - b.baseline), 0.03, 0.2) : 0
}

const STACK_TRACE = /Traceback|\b\w+(Error|Exception)\b|\bpanic\b/

/**
 * With no call graph, errors that several services begin to log together are one failure that spreads. It began where
 * the first of them was logged, or in the service that one of them names as unreachable.
 */
function mayHaveSpread(cause: Finding, symptom: Finding): number {
  const [a, b] = [cause.deviation, symptom.deviation]
  if (![a, b].every(({ signal }) => signal.role === 'error-log') || symptom.entity !== b.signal.entity) return 0
  const leadMs = b.sinceMs - a.sinceMs
  if (cause.entity !== a.signal.entity) return precedes(a, b) ? 1 : 0
  if (leadMs <= 0 || cause.trouble < WEIGHTS.troubled) return 0
  const isLessTelling = STACK_TRACE.test(b.sample ?? '') && !STACK_TRACE.test(a.sample ?? '')
  return (1 - ramp(leadMs, SPREAD_MS, 3 * SPREAD_MS)) * (isLessTelling ? 0.5 : 1)
}

const canSpread = ({ trouble, deviation }: Finding): boolean =>
  trouble > 0 && !hasRole(deviation.signal, 'missing-telemetry')

/** Marks the findings that something further down the call graph accounts for. */
export function explainSymptoms(suspects: ReadonlyMap<string, Suspect>, topology: Topology, isCause = canSpread): void {
  const graph = topology.calls
  const unplaced = [...suspects.keys()].filter((name) => !graph.has(name))
  for (const suspect of suspects.values()) {
    const symptoms = suspect.findings.filter(mayBeSymptom)
    const placed = graph.has(suspect.id)
    for (const name of placed ? graph.dependenciesOf(suspect.id) : unplaced.filter((id) => id !== suspect.id)) {
      for (const cause of suspects.get(name)?.findings.filter(isCause) ?? []) {
        for (const symptom of symptoms) {
          const share = placed
            ? WEIGHTS.explained * accountsFor(cause, symptom)
            : Math.max(WEIGHTS.guessed * mayAccountFor(cause, symptom), WEIGHTS.spread * mayHaveSpread(cause, symptom))
          explain(symptom, share, name)
        }
      }
    }
    for (const symptom of graph.dependenciesOf(suspect.id).size ? [] : symptoms.filter(({ isRelayed }) => isRelayed)) {
      const others = [...suspects.values()].filter((other) => other !== suspect).flatMap(({ findings }) => findings)
      const cause = best(
        others.filter((other) => !other.isRelayed && precedes(other.deviation, symptom.deviation)),
        blameOf,
      )
      if (cause) explain(symptom, WEIGHTS.explained * ramp(cause.trouble, 0, WEIGHTS.troubled), cause.entity)
    }
    // Delays become timeouts and failures become retries, so what explains the main symptom explains the lesser ones.
    const worst = Math.max(...symptoms.map((finding) => finding.trouble))
    const main = best(
      symptoms.filter((finding) => finding.trouble >= worst / 2),
      (finding) => finding.explained,
    )
    if (main?.explainedBy)
      for (const symptom of symptoms.filter(
        ({ explainableBy, deviation }) => !explainableBy && overlap(deviation, main.deviation),
      ))
        explain(symptom, main.explained, main.explainedBy)
  }
}

/** Whose findings a failure changes as a side effect, and which. */
function echoesOf(
  { deviation: { signal }, entity }: Finding,
  topology: Topology,
): [Iterable<string>, (echo: Signal) => boolean] {
  // A callee logs the requests that it refuses.
  if (signal.caller === entity && hasRole(signal, 'rejected', 'errors'))
    return [[signal.entity], (echo) => echo.modality === 'log' || echo.step !== undefined]
  // A caller's spans have other steps when the callee's spans are missing.
  const callers = hasRole(signal, 'no-answer')
    ? [signal.caller ?? '']
    : hasRole(signal, 'consumption')
      ? topology.queues.callersOf(entity)
      : []
  return [callers, (echo) => echo.role === 'call-sequence']
}

export function discountEchoes(suspects: ReadonlyMap<string, Suspect>, topology: Topology): void {
  const findings = [...suspects.values()].flatMap((suspect) => suspect.findings)
  const echoes = findings
    .filter(({ trouble }) => trouble >= WEIGHTS.troubled)
    .flatMap((finding) => {
      const [others, isEcho] = echoesOf(finding, topology)
      return [...others].flatMap(
        (id) => suspects.get(id)?.findings.filter(({ deviation }) => isEcho(deviation.signal)) ?? [],
      )
    })
  for (const echo of new Set(echoes)) echo.trouble *= 1 - WEIGHTS.explained
}
