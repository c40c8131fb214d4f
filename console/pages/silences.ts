import type { Silence } from '../../schemas/silence.js'
import { DEFAULT_ENVIRONMENT } from '../../schemas/telemetry.js'
import { ago, moment } from './format.js'
import { choiceField, insistButton, nameField, nameList, type RefusedForm, textField } from './forms.js'
import { framed } from './frame.js'
import { type Html, html } from './html.js'
import { badge, table } from './parts.js'

const DURATIONS = { '1h': '1 hour', '4h': '4 hours', '12h': '12 hours', '1d': '1 day', '7d': '7 days' }

const returnTo = (incidentId?: string): string => (incidentId ? `?incident=${encodeURIComponent(incidentId)}` : '')

interface SilenceForm {
  /** Empty before any telemetry, when the environment has to be typed. */
  environments: string[]
  component?: string
  incidentId?: string
  refused?: RefusedForm
}

export function silenceForm({ environments, component, incidentId, refused }: SilenceForm): Html {
  const environment = { label: 'Environment', name: 'environment', refused }
  return html`<form class="card fields" method="post" action="/silences${returnTo(incidentId)}">
    ${nameField({ label: 'Service or node', name: 'component', value: component, refused })}
    ${environments.length > 0 ? choiceField(environment, environments) : textField({ ...environment, value: DEFAULT_ENVIRONMENT }, 'required')}
    ${choiceField({ label: 'For', name: 'duration', refused }, Object.entries(DURATIONS))}
    ${textField({ label: 'Reason (optional)', name: 'reason', refused })}
    <div class="row"><button class="primary">Start the silence</button>${insistButton(refused)}</div>
  </form>`
}

export function liftButton({ id, component }: Silence, incidentId?: string): Html {
  return html`<form method="post" action="/silences/${id}/lift${returnTo(incidentId)}"><button aria-label="Lift the silence of ${component}">Lift</button></form>`
}

/** `names` has the services and nodes of each environment. */
export function silencesPage(silences: Silence[], names: Map<string, string[]>, refused?: RefusedForm): string {
  const rows = silences.map((silence) => [
    html`<b>${silence.component}</b> ${!names.get(silence.environment)?.includes(silence.component) && badge('warn', 'not seen in telemetry')}`,
    silence.environment,
    html`${moment(silence.untilMs)}<br><small>${ago(silence.untilMs)}</small>`,
    html`${silence.reason} ${silence.by && html`<small>by ${silence.by}</small>`}`,
    liftButton(silence),
  ])
  const list = table(['Component', 'Environment', 'Until', 'Reason', 'Action'], rows)
  return framed(
    { tab: 'Silences', title: 'Silences', path: '/silences' },
    html`<div class="stack">
      <h1>Silences</h1>
      <p class="muted">While a service or node is silenced, no incident opens for it.</p>
      <div id="silences" data-live>${list || html`<p class="card empty muted">Nothing is silenced.</p>`}</div>
    </div>
    <section><h2>New silence</h2>${silenceForm({ environments: [...names.keys()], refused })}</section>
    ${nameList([...new Set([...names.values()].flat())])}`,
  )
}
