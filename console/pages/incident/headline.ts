import { blamed, type Diagnosis, involvedNames } from '../../../schemas/diagnosis.js'
import { ago, percentage, span, timeOfDay } from '../format.js'
import { type Html, html } from '../html.js'
import { bar, fact, servicePath, stateBadges, titleOf, verdictBadge } from '../parts.js'
import { secondOpinionNotice } from './hypotheses.js'
import { anchor, type IncidentView, withCitations } from './view.js'

const SHOWN_CHANGES = 3
const SHOWN_SERVICES = 6

function duration({ startedAt, detectedAt, resolvedAt, asOf }: Diagnosis): Html {
  const until = (time: string): string => span(Date.parse(time) - Date.parse(startedAt))
  const detected = detectedAt && html`<small>detected after ${until(detectedAt)}</small>`
  if (resolvedAt)
    return fact('Lasted', until(resolvedAt), [detected, html`<small>resolved ${timeOfDay(resolvedAt)}</small>`])
  return fact('Examined', until(asOf), [detected, html`<small>up to ${timeOfDay(asOf)}</small>`])
}

function facts(diagnosis: Diagnosis): Html {
  const { startedAt, causes, reasoner, correction } = diagnosis
  const [first] = causes
  const reasoned = html`<small>${reasoner === 'rules' ? `by rule${diagnosis.usage ? '' : ', with no model'}` : `by ${reasoner}`}</small>`
  return html`<dl class="facts">
    ${fact('Since', timeOfDay(startedAt), html`<small>${startedAt.slice(0, 10)} UTC</small><small>${ago(startedAt)}</small>`)}
    ${correction ? fact('Verdict', 'By a person', html`<small>${correction.by}</small>`) : first && fact('Confidence', percentage(first.confidence), [reasoned, bar(first.confidence)])}
    ${duration(diagnosis)}
  </dl>`
}

/** The first screen: what broke, since when, how sure, and what to do next. */
export function headline(view: IncidentView): Html {
  const { diagnosis } = view
  const { environment, incidentId, queryId, summary, changes, causes, degraded, nextSteps: steps = [] } = diagnosis
  const instance = causes[0] && blamed(causes[0]) !== causes[0].component && causes[0].component
  const error = diagnosis.evidence.find(({ id, role }) => role === 'error-log' && causes[0]?.evidence.includes(id))
  const sample = error?.sample
  const unquotedError = sample && !steps.some((step) => step.includes(sample)) && sample
  const services = involvedNames(diagnosis)
    .slice(0, SHOWN_SERVICES)
    .map((name) => html`<a href="${servicePath(environment, name)}">${name}</a>`)
  const context = [
    environment,
    instance,
    diagnosis.teams?.join(', '),
    queryId && `query ${queryId}`,
    `incident ${incidentId}`,
  ].filter(Boolean)
  return html`<header class="card headline" id="${anchor(view, 'headline')}" data-live>
    <div class="stack">
      <p class="row">${stateBadges(diagnosis)} ${verdictBadge(view.verdicts)} <small>${context.join(' · ')}</small></p>
      <h1>${titleOf(diagnosis)}</h1>
      ${diagnosis.harm && html`<p class="summary"><b>${diagnosis.harm}</b></p>`}
      <p class="summary">${withCitations(view, summary)}</p>
      ${facts(diagnosis)}
      ${secondOpinionNotice(view)}
      ${view.actions && services.length > 0 && html`<p class="row"><small>Services</small>${services}</p>`}
      ${degraded.length > 0 && html`<p class="notice warn">Part of the analysis was degraded. <a href="#${anchor(view, 'limits')}">See how</a></p>`}
    </div>
    <div class="stack next">
      ${steps.length > 0 && html`<h2 class="label">What to do next</h2><ol>${steps.map((step) => html`<li>${withCitations(view, step)}</li>`)}</ol>`}
      ${unquotedError && html`<h2 class="label">The error</h2><pre class="excerpt">${unquotedError}</pre>`}
      ${changes.length > 0 && html`<h2 class="label">Changed just before</h2>`}
      ${changes.slice(0, SHOWN_CHANGES).map((change) => html`<p>${change}</p>`)}
      ${changes.length > SHOWN_CHANGES && html`<details id="${anchor(view, 'changes')}" ${!view.actions && 'open'}><summary>More changes</summary>${changes.slice(SHOWN_CHANGES).map((change) => html`<p>${change}</p>`)}</details>`}
    </div>
  </header>`
}
