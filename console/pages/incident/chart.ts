import { quantity } from '../../../activities/evidence/wording.js'
import { best, unique } from '../../../analysis/collections.js'
import { clamp } from '../../../analysis/statistics.js'
import type { Evidence } from '../../../schemas/diagnosis.js'
import { timeOfDay } from '../format.js'
import { type Content, html } from '../html.js'

const [WIDTH, HEIGHT] = [340, 138]
const [LEFT, RIGHT, TOP, BOTTOM] = [56, WIDTH - 2, 18, HEIGHT - 20]
/** Readings this many usual steps apart are not joined, so that a gap in the data shows as one. */
const GAP_STEPS = 3

/** At most so many, with the highest and the lowest of each stretch, so that a spike or a dip survives. */
export function thinned(points: Evidence['points'], most: number): Evidence['points'] {
  if (points.length <= most) return points
  const size = Math.ceil((2 * points.length) / most)
  return Array.from({ length: Math.ceil(points.length / size) }, (_, index) => {
    const stretch = points.slice(index * size, (index + 1) * size)
    const extremes = [best(stretch, ({ value }) => value), best(stretch, ({ value }) => -value)]
    return stretch.filter((point) => extremes.includes(point))
  }).flat()
}

function scale(low: number, high: number, from: number, to: number): (value: number) => number {
  return (value) => Math.round(10 * (from + ((value - low) / (high - low || 1)) * (to - from))) / 10
}

/** Without `since` and `baseline`, it is a plain chart of the readings. */
export type Charted = Pick<Evidence, 'points' | 'unit' | 'text'> & Partial<Pick<Evidence, 'baseline' | 'since'>>

/** The time from the onset to the resolution is shaded. */
export function chart({ points: all, baseline, since, unit, text }: Charted, resolvedAt?: string): Content {
  const points = thinned(all, WIDTH)
  if (points.length === 0) return false
  const times = [...(since ? [Date.parse(since)] : []), ...points.map(({ atMs }) => atMs)]
  const values = [0, baseline ?? 0, ...points.map(({ value }) => value)]
  const [firstMs, lastMs, low, high] = [
    Math.min(...times),
    Math.max(...times),
    Math.min(...values),
    Math.max(...values),
  ]
  const x = scale(firstMs, lastMs, LEFT, RIGHT)
  const y = scale(low, high, BOTTOM, TOP)

  const stepsMs = all.slice(1).map(({ atMs }, index) => atMs - (all[index]?.atMs ?? 0))
  const usualStepMs =
    (stepsMs.sort((a, b) => a - b)[(stepsMs.length - 1) >> 1] ?? 0) *
    (all === points ? 1 : Math.ceil((2 * all.length) / WIDTH))
  const line = points.map(({ atMs, value }, index) => {
    const isJoined = atMs - (points[index - 1]?.atMs ?? Number.NEGATIVE_INFINITY) <= GAP_STEPS * usualStepMs
    // "h0" makes a dot of a reading that stands alone.
    return isJoined ? `L${x(atMs)} ${y(value)}` : `M${x(atMs)} ${y(value)}h0`
  })
  const grid = unique([low, (low + high) / 2, high]).map(
    (value) =>
      html`<path class="grid" d="M${LEFT} ${y(value)}H${RIGHT}"/><text class="end" x="${LEFT - 6}" y="${y(value) + 4}">${quantity(
        value,
        unit,
      )
        .split(' ')
        .slice(0, unit.length > 5 ? 1 : 2)
        .join(' ')}</text>`,
  )
  const onsetX = since ? x(Date.parse(since)) : RIGHT
  const endX = clamp(resolvedAt ? x(Date.parse(resolvedAt)) : RIGHT, onsetX, RIGHT)
  return html`<svg class="chart" viewBox="0 0 ${WIDTH} ${HEIGHT}" role="img" aria-label="Chart: ${text}">
    <rect class="after" x="${onsetX}" y="${TOP}" width="${endX - onsetX}" height="${BOTTOM - TOP}"/>
    ${grid}
    ${baseline !== undefined && html`<path class="baseline" d="M${LEFT} ${y(baseline)}H${RIGHT}"/><text x="${LEFT + 84}" y="${HEIGHT - 4}">- - baseline ${quantity(baseline, unit)}</text>`}
    ${since && html`<path class="onset" d="M${onsetX} ${TOP - 4}V${BOTTOM}"/><text class="onset end" x="${clamp(onsetX + 40, LEFT + 84, RIGHT)}" y="10">onset ${timeOfDay(since)}</text>`}
    ${endX < RIGHT && html`<path class="resolved" d="M${endX} ${TOP}V${BOTTOM}"><title>Resolved</title></path>`}
    <path class="readings" d="${line}"/>
    <text x="${LEFT}" y="${HEIGHT - 4}">${timeOfDay(firstMs)}</text>
    <text class="end" x="${RIGHT}" y="${HEIGHT - 4}">${timeOfDay(lastMs)}</text>
  </svg>`
}
