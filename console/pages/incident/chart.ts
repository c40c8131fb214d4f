import { quantity } from '../../../activities/evidence/wording.js'
import { unique } from '../../../analysis/collections.js'
import { clamp } from '../../../analysis/statistics.js'
import type { Evidence } from '../../../schemas/diagnosis.js'
import { timeOfDay } from '../format.js'
import { type Content, html } from '../html.js'

const [WIDTH, HEIGHT] = [340, 138]
const [LEFT, RIGHT, TOP, BOTTOM] = [56, WIDTH - 2, 18, HEIGHT - 20]
/** Readings this many usual steps apart are not joined, so that a gap in the data shows as one. */
const GAP_STEPS = 3

function scale(low: number, high: number, from: number, to: number): (value: number) => number {
  return (value) => Math.round(10 * (from + ((value - low) / (high - low || 1)) * (to - from))) / 10
}

export function chart({ points, baseline, since, unit, text }: Evidence): Content {
  if (points.length === 0) return false
  const onsetMs = Date.parse(since)
  const times = [onsetMs, ...points.map(({ atMs }) => atMs)]
  const values = [0, baseline, ...points.map(({ value }) => value)]
  const [firstMs, lastMs, low, high] = [
    Math.min(...times),
    Math.max(...times),
    Math.min(...values),
    Math.max(...values),
  ]
  const x = scale(firstMs, lastMs, LEFT, RIGHT)
  const y = scale(low, high, BOTTOM, TOP)

  const stepsMs = points.map(({ atMs }, index) => atMs - (points[index - 1]?.atMs ?? Number.NEGATIVE_INFINITY))
  const usualStepMs = stepsMs.toSorted((a, b) => a - b)[Math.floor((points.length - 1) / 2)] ?? 0
  const line = points.map(({ atMs, value }, index) => {
    const isJoined = index > 0 && (stepsMs[index] ?? 0) <= GAP_STEPS * usualStepMs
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
  const onsetX = x(onsetMs)
  return html`<svg class="chart" viewBox="0 0 ${WIDTH} ${HEIGHT}" role="img" aria-label="Chart: ${text}">
    <rect class="after" x="${onsetX}" y="${TOP}" width="${RIGHT - onsetX}" height="${BOTTOM - TOP}"/>
    ${grid}
    <path class="baseline" d="M${LEFT} ${y(baseline)}H${RIGHT}"/>
    <path class="onset" d="M${onsetX} ${TOP - 4}V${BOTTOM}"/>
    <text class="onset end" x="${clamp(onsetX + 40, LEFT + 84, RIGHT)}" y="10">onset ${timeOfDay(onsetMs)}</text>
    <path class="readings" d="${line}"/>
    <text x="${LEFT}" y="${HEIGHT - 4}">${timeOfDay(firstMs)}</text>
    <text x="${LEFT + 84}" y="${HEIGHT - 4}">- - baseline ${quantity(baseline, unit)}</text>
    <text class="end" x="${RIGHT}" y="${HEIGHT - 4}">${timeOfDay(lastMs)}</text>
  </svg>`
}
