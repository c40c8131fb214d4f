import { troubledPods } from '../../analysis/causes/suspect.js'
import { best, groupBy } from '../../analysis/collections.js'
import { levelOf } from '../../analysis/deviations/baseline.js'
import type { Deviation } from '../../analysis/deviations/deviation.js'
import { median } from '../../analysis/statistics.js'
import type { Reading, Signal } from '../../schemas/series.js'
import { HOUR_MS } from '../../schemas/series-query.js'
import { EvidenceBuilder, type Holder } from '../evidence/evidence-builder.js'
import { quantity } from '../evidence/wording.js'
import type { Fact } from './tool.js'
import type { View } from './view.js'

const MAX_SAMPLE_CHARACTERS = 500
const MAX_POINTS = 60
const MIN_POINTS_BEFORE = 8
const STEADY = 'steady'
/** The shape of a fact that has nothing earlier to be compared with. */
export const NO_BASELINE = 'no baseline'

export const significant = (value: number): number => Number(value.toPrecision(4))
export const clock = (timeMs: number): string => new Date(timeMs).toISOString().slice(11, 19)

/** Text from telemetry, on one line and in quotes, so that it cannot pass for a part of the result. */
export function quote(text: string): string {
  const line = text.replace(/\s+/g, ' ').trim()
  return JSON.stringify(line.length > MAX_SAMPLE_CHARACTERS ? `${line.slice(0, MAX_SAMPLE_CHARACTERS)}…` : line)
}

/** One for a deviation, and several for a fault of the cluster. `sample` is the line to quote. */
export function deviationFacts(view: View, deviation: Deviation, sample = deviation.sample): Fact[] {
  const builder = new EvidenceBuilder(view.telemetry.history)
  builder.cite({ ...deviation, sample }, view.holderOf(view.ownerOf(deviation)), { chart: true })
  const { signal, hasEnded, stretch } = deviation
  const until = hasEnded ? `, until ${clock(stretch.at(-1)?.endMs ?? 0)}` : ''
  return builder.evidence.map(({ id: _, ...fact }) => {
    const isUnnamed = signal.modality === 'metric' && !fact.text.includes(signal.name)
    return {
      ...fact,
      ...(fact.sample && { sample }),
      text: `${fact.text}${isUnnamed ? ` (${signal.name})` : ''}${until}`,
    }
  })
}

/** The whole entity, whichever of its pods is in trouble. */
export function wholeOf(view: View, id: string): Holder {
  const holder = view.holderOf(id)
  return { ...holder, component: holder.service ?? holder.component }
}

/** Something that was seen, with no measurement behind it. */
export function sighting(
  holder: Holder,
  atMs: number,
  fields: Pick<Fact, 'modality' | 'role' | 'signal' | 'text'> & Partial<Fact>,
): Fact {
  return {
    ...holder,
    ...{ direction: 'up', shape: fields.strength ? 'single spike' : STEADY, since: new Date(atMs).toISOString() },
    ...{ baseline: 0, observed: 1, unit: '', strength: 0, points: [], ...fields },
  }
}

/** One metric of requests gives several of these, so its name alone would mislead. */
const MEASURES: Record<string, string> = { traffic: 'the request rate', errors: 'the failure rate' }

export function nameOf({ modality, name, role, label, caller, operation, tail, step, guessed }: Signal): string {
  if (modality === 'metric') {
    const measure = label || (tail ? 'the high percentile' : !guessed && MEASURES[role])
    return measure ? `${measure} (${name})` : name
  }
  if (role === 'call-rate' && !caller) return 'the request rate'
  if (step) return `the share of ${quote(name)} that goes from ${quote(step.after)} to ${quote(step.next)}`
  const of = caller ? `calls ${name}${operation ? ` ${quote(operation)}` : ''}` : quote(name)
  return `${tail ? 'the slowest ' : ''}${role} of ${of}`
}

/** A signal that did not leave its baseline, or has none. Undefined if it has no reading in the range. */
export function steadyFact(view: View, signal: Signal): Fact | undefined {
  const { during, before } = view.readingsOf(signal)
  const peak = best(during, ({ value }) => value)
  if (!peak) return undefined
  const observed = levelOf(signal, during)
  const baseline = before.length > 0 ? levelOf(signal, before) : observed
  const spell = (value: number): string => quantity(value, signal.unit)
  const usual = before.length > 0 ? `usually ${spell(baseline)}` : `at first ${spell(during[0]?.value ?? 0)}`
  const highest = peak.value > 1.5 * observed ? `; at most ${spell(peak.value)}, at ${clock(peak.startMs)}` : ''
  const { modality, key, name, role, unit, caller, entity } = signal
  return sighting(wholeOf(view, entity), view.scope.fromMs, {
    ...{ modality, key, signal: name, role, unit, direction: observed < baseline ? 'down' : 'up' },
    ...{ baseline: significant(baseline), observed: significant(observed), points: pointsOf(before, during) },
    text: `${nameOf(signal)} is ${spell(observed)} (${usual}${highest})`,
    ...(before.length === 0 && { shape: NO_BASELINE }),
    ...(caller && { call: { caller, callee: entity } }),
    ...(peak.traceId && { traceId: peak.traceId }),
  })
}

/** The readings of the range, and as many from just before it. */
function pointsOf(before: readonly Reading[], during: readonly Reading[]): Fact['points'] {
  const startMs = during[0]?.startMs ?? 0
  const earlier = before.filter(({ endMs }) => endMs <= startMs && endMs > startMs - HOUR_MS)
  const all = [...earlier.slice(-Math.max(MIN_POINTS_BEFORE, during.length)), ...during]
  return thinned(
    all.map(({ endMs, value }) => ({ atMs: endMs, value: significant(value) })),
    MAX_POINTS,
  )
}

/** At most `most` points. Of neighbours, the one furthest from the median stays, so that no peak is lost. */
export function thinned(points: Fact['points'], most: number): Fact['points'] {
  const step = Math.ceil(points.length / most)
  const middle = median(points.map(({ value }) => value))
  const groups = groupBy(points.entries(), ([at]) => Math.floor(at / step))
  return [...groups.values()].flatMap((group) => best(group, ([, { value }]) => Math.abs(value - middle))?.[1] ?? [])
}

/** The names of the pods that show an entity's trouble. */
export function troubledPodsOf({ assessment: { suspects, topology } }: View, id: string): string[] {
  const suspect = suspects.find((other) => other.id === id) ?? { id, findings: [] }
  return troubledPods(suspect, topology).flatMap(({ name }) => name || [])
}
