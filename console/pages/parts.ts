import { blamed, type Diagnosis } from '../../schemas/diagnosis.js'
import type { GivenVerdict } from '../incident-record.js'
import { type Content, type Html, html } from './html.js'

export type Tone = 'bad' | 'warn' | 'good' | 'quiet'

export const badge = (tone: Tone, text: string): Html => html`<span class="badge ${tone}">${text}</span>`

export const incidentPath = (id: string): string => `/incidents/${encodeURIComponent(id)}`

export const servicePath = (environment: string, name: string): string =>
  `/services/${encodeURIComponent(Buffer.from(name).toString())}?${new URLSearchParams({ environment })}`

export function bar(share: number): Html {
  return html`<svg class="bar" aria-hidden="true"><rect width="100%" height="100%"/><rect class="filled" width="${Math.round(100 * share)}%" height="100%"/></svg>`
}

export const fact = (label: string, value: string, detail: Content): Html =>
  html`<div><dt>${label}</dt><dd><strong>${value}</strong>${detail}</dd></div>`

export function stateBadges({ resolvedAt, detectedAt, severity }: Diagnosis): Html {
  const state = resolvedAt ? badge('good', 'Resolved') : detectedAt && badge('bad', 'Open')
  const tone = ({ minor: 'quiet', major: 'warn', critical: 'bad' } as const)[severity]
  return html`${state} ${badge(tone, severity)}`
}

/** It names whom the verdict was about, since the incident may since have got a suspect that nobody has judged. */
export function verdictBadge(verdicts: readonly GivenVerdict[] = []): Content {
  const verdict = verdicts.at(-1)
  if (!verdict) return false
  if (!verdict.cause) return badge('warn', verdict.rejected ? `not ${verdict.rejected}, says a person` : 'marked wrong')
  return badge('good', `${verdict.judgement} by ${verdict.by ?? 'a person'}`)
}

export function titleOf({ kind, harm, environment, status, causes: [first] }: Diagnosis): string {
  if (kind === 'blind') return harm ?? `No telemetry from ${environment}`
  if (!first) return 'No cause found'
  if (status === 'inconclusive') return `Inconclusive: perhaps ${blamed(first)}`
  return `${blamed(first)}: ${first.type}`
}

/** Nothing at all when there are no rows. */
export function table(headings: string[], rows: Content[][]): Content {
  const cells = (row: Content[]): Html[] =>
    row.map((cell, index) => html`<td data-label="${headings[index]}"><div class="cell">${cell}</div></td>`)
  return (
    rows.length > 0 &&
    html`<table class="card">
      <thead><tr>${headings.map((heading) => html`<th scope="col">${heading}</th>`)}</tr></thead>
      <tbody>${rows.map((row) => html`<tr>${cells(row)}</tr>`)}</tbody>
    </table>`
  )
}
