import { mentionedNames } from '../../../activities/feedback/names.js'
import type { EnrichedAlert } from '../../../schemas/alert.js'
import type { Config } from '../../../schemas/config/config.js'
import { blamed, type Diagnosis, Family } from '../../../schemas/diagnosis.js'
import { type Feedback, MAX_NOTE_CHARACTERS } from '../../../schemas/feedback.js'
import type { Silence } from '../../../schemas/silence.js'
import { ago, moment } from '../format.js'
import { framed } from '../frame.js'
import { type Content, type Html, html } from '../html.js'
import { incidentPath, titleOf } from '../parts.js'
import { liftButton, silenceForm } from '../silences.js'
import { incidentArticle } from './incident.js'

interface IncidentState {
  diagnosis: Diagnosis
  feedback?: Feedback & { reflected: boolean }
  silences: Silence[]
  alerts: EnrichedAlert[]
}

function feedbackForm({ incidentId, sequence }: Diagnosis, judgement: Feedback['judgement'], fields: Content): Html {
  return html`<form method="post" action="${incidentPath(incidentId)}/feedback">
    <input type="hidden" name="judgement" value="${judgement}"><input type="hidden" name="sequence" value="${sequence}">${fields}
  </form>`
}

function buttons(diagnosis: Diagnosis): Html {
  const { incidentId, environment, causes } = diagnosis
  const component = causes[0] && blamed(causes[0])
  const correction = html`<div class="card fields">
    <label>Real cause<input name="cause" list="names" required maxlength="${MAX_NOTE_CHARACTERS}" autocapitalize="off"></label>
    <label>Kind of failure<select name="family">${Family.options.map((family) => html`<option>${family}</option>`)}</select></label>
    <label>Note for next time (optional)<input name="note" maxlength="${MAX_NOTE_CHARACTERS}"></label>
    <button class="primary">Save the correction</button>
    <button name="judgement" value="wrong" formnovalidate>Wrong, cause unknown</button>
  </div>`
  return html`<div class="row buttons" id="buttons" data-live>
    ${component && feedbackForm(diagnosis, 'confirmed', html`<button class="primary">Confirm ${component}</button>`)}
    <details class="menu" name="menu" id="correct"><summary>Correct</summary>${feedbackForm(diagnosis, 'corrected', correction)}</details>
    <details class="menu" name="menu" id="silence"><summary>Silence</summary>${silenceForm({ environments: [environment], component, incidentId })}</details>
    <a href="${incidentPath(incidentId)}/report">Download report</a>
    <datalist id="names">${mentionedNames(diagnosis).map((name) => html`<option value="${name}"></option>`)}</datalist>
  </div>`
}

function feedbackNotice({ judgement, cause, note, reflected }: Feedback & { reflected: boolean }): Html {
  const said = cause
    ? `${judgement === 'confirmed' ? 'Confirmed' : 'Corrected'}: the cause was ${cause.name}.`
    : 'Marked wrong.'
  const learned = cause ? 'similar incidents will cite this one' : 'no later incident will cite this one'
  return html`<p class="notice ${reflected ? 'good' : 'quiet'}"><b>${said}</b> ${note && html`<q>${note}</q>`}
    ${reflected ? `Reflection finished: ${learned}.` : 'Reflecting on it…'}</p>`
}

export function incidentPage({ diagnosis, feedback, silences, alerts }: IncidentState, config: Config): string {
  const names = mentionedNames(diagnosis)
  const silenced = silences
    .filter(({ environment, component }) => environment === diagnosis.environment && names.includes(component))
    .map(
      (silence) =>
        html`<div class="notice warn row"><p><b>${silence.component} is silenced</b> until ${moment(silence.untilMs)} ${ago(silence.untilMs)} ${silence.reason && html`<q>${silence.reason}</q>`}</p>${liftButton(silence, diagnosis.incidentId)}</div>`,
    )
  const actions = html`${diagnosis.kind === 'blind' ? html`<p class="row buttons"><a href="/status">See what is arriving</a></p>` : buttons(diagnosis)}<div class="stack" id="outcome" role="status" data-live>${feedback && feedbackNotice(feedback)}${silenced}</div>`
  return framed(
    'Incidents',
    titleOf(diagnosis),
    incidentArticle({ diagnosis, links: config.console.links, idPrefix: '', actions, alerts }),
  )
}
