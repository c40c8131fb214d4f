import { best, groupBy } from '../../analysis/collections.js'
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
  const own = view.telemetry.history.series.filter(({ signal }) => concerns(signal, id))
  const placements = own.filter(({ signal }) => signal.role === 'placement' && signal.revision)
  const starts = [...groupBy(placements, ({ signal }) => signal.revision ?? '')].map(([revision, same]) => ({
    revision,
    sinceMs: Math.min(...same.map(({ readings }) => readings[0]?.startMs ?? 0)),
  }))
  const { revision: newest = '', sinceMs = 0 } = best(starts, (start) => start.sinceMs) ?? {}
  if (starts.every((start) => start.sinceMs === sinceMs)) return { note: '', facts: [] }
  const isNew = new Map(view.assessment.topology.podsOf(id).map(({ name, revision }) => [name, revision === newest]))

  function compare(signal: Signal): { fact: Fact; ratio: number }[] {
    const together = view.readingsOf(signal).during.flatMap(({ pods = [], endMs }) => {
      if (endMs <= sinceMs) return []
      const sides = groupBy(pods, ({ instance }) => isNew.get(instance))
      const [young, old] = [true, false].map((side) => median((sides.get(side) ?? []).map(({ value }) => value)))
      return Number.isNaN(Number(young) + Number(old)) ? [] : [{ young: Number(young), old: Number(old) }]
    })
    if (together.length < MIN_READINGS) return []
    const [young, old] = [median(together.map((each) => each.young)), median(together.map((each) => each.old))]
    const { modality, role, key, name, unit, scale, floor = 0 } = signal
    const isWorse = young > RATIO * old && young - old > (scale === 'amount' ? floor : MIN_SHARE)
    const text = `${nameOf(signal)} is ${quantity(young, unit)} in ${newest}, and ${quantity(old, unit)} in the older pods`
    const fact = sighting(wholeOf(view, id), sinceMs, {
      ...{ modality, role, key, signal: name, unit, text, shape: 'level shift up' },
      ...{ baseline: significant(old), observed: significant(young), strength: isWorse ? STRENGTH : 0 },
    })
    return [{ fact, ratio: young / old }]
  }

  const compared = own
    .filter(({ signal }) => isJudged(signal) && signal.harmful === 'up')
    .flatMap(({ signal }) => (signal.modality === 'event' ? [] : compare(signal)))
  const worse = compared.filter(({ fact }) => fact.strength > 0).sort((a, b) => b.ratio - a.ratio || 0)
  return {
    note: compared.length
      ? `${newest} is new, and is worse than the older pods in ${worse.length} of ${compared.length} signals`
      : '',
    facts: worse.slice(0, MAX_DIFFERENCES).map(({ fact }) => fact),
  }
}
