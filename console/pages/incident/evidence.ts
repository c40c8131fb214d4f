import type { Evidence } from '../../../schemas/diagnosis.js'
import { capitalized, timeOfDay } from '../format.js'
import { type Content, type Html, html } from '../html.js'
import { chart } from './chart.js'
import { linkTo } from './links.js'
import { anchor, type IncidentView } from './view.js'

function evidenceCard(view: IncidentView, evidence: Evidence): Html {
  const { id, component, modality, text, shape, since, sample, traceId } = evidence
  const { links, diagnosis } = view
  const link = (template: string | undefined, label: Content): Content =>
    template && html`<a href="${linkTo(template, evidence, diagnosis)}" target="_blank" rel="noreferrer">${label}</a>`
  const trace = traceId && html`<code>${traceId}</code>`
  return html`<article class="card evidence" id="${anchor(view, id)}" tabindex="-1">
    <div class="stack">
      <h3 class="row"><span class="cite">${id}</span>${component}<span class="label">${evidence.role === 'cluster-fault' ? 'Kubernetes' : modality}</span></h3>
      <p>${text}</p>
    </div>
    <div class="stack">${chart(evidence, diagnosis.resolvedAt)}${sample && html`<pre>${sample}</pre>`}</div>
    <footer class="row">
      <small>${modality === 'event' ? 'Since' : `${capitalized(shape)} since`} ${timeOfDay(since)}</small>
      ${modality === 'metric' && link(links.metric, 'Open the metric')}
      ${modality === 'log' && link(links.logs, 'Open the logs')}
      ${trace && html`<small>Trace ${link(links.trace, trace) || trace}</small>`}
    </footer>
  </article>`
}

/** What the first cause rests on is in view, and on a page the rest is one click away. */
export function evidenceCards(view: IncidentView): Content {
  const { evidence, causes } = view.diagnosis
  const cited = [...new Set(causes[0]?.evidence)].flatMap((id) => evidence.filter((item) => item.id === id))
  const leading = cited.length ? cited : evidence
  const rest = evidence.filter((item) => !leading.includes(item))
  const grid = (items: Evidence[]): Html =>
    html`<div class="cards">${items.map((item) => evidenceCard(view, item))}</div>`
  const more = html`<details id="${anchor(view, 'more-evidence')}"><summary>Show the other evidence (${rest.length})</summary>${grid(rest)}</details>`
  if (!view.actions) return evidence.length > 0 && grid([...leading, ...rest])
  return evidence.length > 0 && [grid(leading), rest.length > 0 && more]
}
