import { unique } from '../../analysis/collections.js'
import { blamed, type Diagnosis } from '../../schemas/diagnosis.js'
import type { Feedback } from '../../schemas/feedback.js'
import type { Silence } from '../../schemas/silence.js'
import type { Status } from '../status.js'
import { ago, moment, percentage } from './format.js'
import { framed } from './frame.js'
import { type Content, type Html, html } from './html.js'
import { badge, incidentPath, stateBadges, titleOf } from './parts.js'
import { deliveryNotices, outlook } from './status.js'

interface Listed {
  diagnosis: Diagnosis
  feedback?: Feedback
}

function entry({ diagnosis, feedback }: Listed, silences: Silence[]): Html {
  const { incidentId, environment, summary, startedAt, causes } = diagnosis
  const [first] = causes
  const isSilenced = first && silences.some((one) => one.environment === environment && one.component === blamed(first))
  const judged = feedback?.judgement === 'corrected' ? `corrected to ${feedback.cause?.name}` : feedback?.judgement
  return html`<li>
    <div>
      <p class="row"><a href="${incidentPath(incidentId)}">${titleOf(diagnosis)}</a> ${stateBadges(diagnosis)}
        ${judged && badge(judged === 'confirmed' ? 'good' : 'warn', judged)} ${isSilenced && badge('quiet', 'silenced')}</p>
      <p class="muted">${summary}</p>
    </div>
    <p>${environment}<small>${first && `${percentage(first.confidence)} confidence`}</small></p>
    <p>${ago(startedAt)}<small>${moment(startedAt)}</small></p>
  </li>`
}

export function listPage(incidents: Listed[], silences: Silence[], status: Status): string {
  const { tone, text } = outlook(status)
  const open = incidents.filter(({ diagnosis }) => diagnosis.detectedAt && !diagnosis.resolvedAt)
  const group = (heading: string, listed: Listed[]): Content =>
    listed.length > 0 &&
    html`<h2 class="label">${heading}</h2><ol class="card incidents">${listed.map((item) => entry(item, silences))}</ol>`
  const silenced = unique(silences.map(({ component }) => component)).join(', ')
  return framed(
    'Incidents',
    open.length ? `(${open.length}) Incidents` : 'Incidents',
    html`<div class="stack" id="incidents" data-live>
      <h1>Incidents</h1>
      <p class="notice ${tone}">${text} <a href="/status">See what is arriving</a></p>
      ${deliveryNotices(status)}
      ${silenced && html`<p class="notice quiet">Silenced: ${silenced}. <a href="/silences">See the silences</a></p>`}
      ${group('Open', open) || html`<div class="card empty"><h2>No open incidents</h2><p class="muted">This page updates by itself.</p></div>`}
      ${group(
        'Earlier',
        incidents.filter((item) => !open.includes(item)),
      )}
    </div>`,
  )
}
