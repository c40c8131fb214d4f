import { withoutCorrection } from '../../../schemas/diagnosis.js'
import type { GivenVerdict } from '../../incident-record.js'
import { describeVerdict, timelineOf } from '../../timeline.js'
import { moment, percentage } from '../format.js'
import { type Content, html } from '../html.js'
import { incidentPath, table, titleOf } from '../parts.js'
import { citations, type IncidentView, withCitations } from './view.js'

export function precedents({ diagnosis, actions }: IncidentView): Content {
  const rows = diagnosis.precedents.map(({ incidentId, similarity, lesson }) => [
    actions
      ? html`<a href="${incidentPath(incidentId)}"><code>${incidentId}</code></a>`
      : html`<code>${incidentId}</code>`,
    percentage(similarity),
    lesson,
  ])
  return table(['Incident', 'Alike', 'Lesson'], rows)
}

export function timeline(view: IncidentView): Content {
  const entries = timelineOf(view).map(
    ({ atMs, text, note }) =>
      html`<li><small>${moment(atMs)}</small><p>${text} ${note && html`<q>${note}</q>`}</p></li>`,
  )
  return html`<ol class="card steps">${entries}</ol>`
}

/** The verdict that stands. */
export function verdictNotice(verdicts: readonly GivenVerdict[] = [], sequel?: string): Content {
  const verdict = verdicts.at(-1)
  return (
    verdict &&
    html`<p class="notice ${verdict.cause ? 'good' : 'warn'}"><b>${describeVerdict(verdict)}</b> ${verdict.note && html`<q>${verdict.note}</q>`} ${sequel}</p>`
  )
}

/** What Faultline had found, where a person has overruled it. */
export function ownAnswer(view: IncidentView): Content {
  if (!view.diagnosis.correction) return false
  const own = withoutCorrection(view.diagnosis)
  const [first] = own.causes
  return html`<div class="card stack">
    <p><b>${titleOf(own)}</b> ${first && html`<small>${percentage(first.confidence)} confidence</small>${citations(view, first.evidence)}`}</p>
    <p class="muted">${withCitations(view, own.summary)}</p>
  </div>`
}
