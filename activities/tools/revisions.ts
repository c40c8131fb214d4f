import { best, groupBy, unique } from '../../analysis/collections.js'
import { isJudged } from '../../analysis/signals/roles.js'
import { median } from '../../analysis/statistics.js'
import type { Signal } from '../../schemas/series.js'
import { quantity } from '../evidence/wording.js'
import { nameOf, sighting, significant, wholeOf } from './facts.js'
import type { Fact } from './tool.js'
import { concerns, type View } from './view.js'

const MIN_READINGS = 3
const MAX_DIFFERENCES = 4
/** The new pods must be worse by this ratio, and a share by this much too. */
const RATIO = 2
const MIN_SHARE = 0.02
const STRENGTH = 0.4

/** Where an entity's newest revision does worse than the older pods that run beside it, as in a canary release. */
export function compareRevisions(view: View, id: string): { note: string; facts: Fact[] } {
  const pods = view.assessment.topology.podsOf(id).filter(({ name, revision }) => name && revision)
  const startOf = (revision: string): number =>
    Math.min(...pods.filter((pod) => pod.revision === revision).map(({ firstMs }) => firstMs))
  const newest = best(unique(pods.map(({ revision }) => revision)), startOf) ?? ''
  const isNew = new Map(pods.map(({ name, revision }) => [name, revision === newest]))
  if (pods.every(({ revision }) => startOf(revision) === startOf(newest))) return { note: '', facts: [] }

  function compare(signal: Signal): { fact: Fact; ratio: number }[] {
    const together = view.readingsOf(signal).during.flatMap(({ pods = [] }) => {
      const sides = groupBy(pods, ({ instance }) => isNew.get(instance))
      const [young, old] = [true, false].map((side) => median((sides.get(side) ?? []).map(({ value }) => value)))
      return Number.isNaN(Number(young) + Number(old)) ? [] : [{ young: Number(young), old: Number(old) }]
    })
    if (together.length < MIN_READINGS) return []
    const [young, old] = [median(together.map((each) => each.young)), median(together.map((each) => each.old))]
    const { modality, role, key, name, unit, scale, floor = 0 } = signal
    const isWorse = young > RATIO * old && young - old > (scale === 'amount' ? floor : MIN_SHARE)
    const text = `${nameOf(signal)} is ${quantity(young, unit)} in ${newest}, and ${quantity(old, unit)} in the older pods`
    const fact = sighting(wholeOf(view, id), startOf(newest), {
      ...{ modality, role, key, signal: name, unit, text, shape: 'level shift up' },
      ...{ baseline: significant(old), observed: significant(young), strength: isWorse ? STRENGTH : 0 },
    })
    return [{ fact, ratio: young / old }]
  }

  const compared = view.telemetry.history.series
    .filter(({ signal }) => concerns(signal, id) && isJudged(signal) && signal.harmful === 'up')
    .flatMap(({ signal }) => (signal.modality === 'event' ? [] : compare(signal)))
  const worse = compared.filter(({ fact }) => fact.strength > 0).sort((a, b) => b.ratio - a.ratio || 0)
  return {
    note: `${newest} is new, and is worse than the older pods in ${worse.length} of ${compared.length} signals`,
    facts: worse.slice(0, MAX_DIFFERENCES).map(({ fact }) => fact),
  }
}
