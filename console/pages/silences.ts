import { MAX_NOTE_CHARACTERS } from '../../schemas/feedback.js'
import type { Silence } from '../../schemas/silence.js'
import { ago, moment } from './format.js'
import { framed } from './frame.js'
import { type Html, html } from './html.js'
import { table } from './parts.js'

const DURATIONS = { '1h': '1 hour', '4h': '4 hours', '12h': '12 hours', '1d': '1 day', '7d': '7 days' }

const returnTo = (incidentId?: string): string => (incidentId ? `?incident=${encodeURIComponent(incidentId)}` : '')

export function silenceForm(given: { environments: string[]; component?: string; incidentId?: string }): Html {
  const durations = Object.entries(DURATIONS).map(([value, label]) => html`<option value="${value}">${label}</option>`)
  const environments = given.environments.map((name) => html`<option value="${name}">${name}</option>`)
  return html`<form class="card fields" method="post" action="/silences${returnTo(given.incidentId)}">
    <label>Service or node<input name="component" value="${given.component}" list="names" required autocapitalize="off"></label>
    <label>Environment<select name="environment" required>${environments}</select></label>
    <label>For<select name="duration">${durations}</select></label>
    <label>Reason (optional)<input name="reason" maxlength="${MAX_NOTE_CHARACTERS}"></label>
    <button class="primary">Start the silence</button>
  </form>`
}

export function liftButton({ id, component }: Silence, incidentId?: string): Html {
  return html`<form method="post" action="/silences/${id}/lift${returnTo(incidentId)}"><button aria-label="Lift the silence of ${component}">Lift</button></form>`
}

export function silencesPage(silences: Silence[], environments: string[]): string {
  const rows = silences.map((silence) => [
    html`<b>${silence.component}</b>`,
    silence.environment,
    html`${moment(silence.untilMs)}<br><small>${ago(silence.untilMs)}</small>`,
    silence.reason,
    liftButton(silence),
  ])
  const list = table(['Component', 'Environment', 'Until', 'Reason', 'Action'], rows)
  return framed(
    'Silences',
    'Silences',
    html`<div class="stack">
      <h1>Silences</h1>
      <p class="muted">While a service or node is silenced, no incident opens for it.</p>
      <div id="silences" data-live>${list || html`<p class="card empty muted">Nothing is silenced.</p>`}</div>
    </div>
    ${environments.length > 0 && html`<section><h2>New silence</h2>${silenceForm({ environments })}</section>`}`,
  )
}
