import { unique } from '../../analysis/collections.js'
import { blamed, IncidentState, Severity } from '../../schemas/diagnosis.js'
import type { Silence } from '../../schemas/silence.js'
import type { IncidentRecord } from '../incident-record.js'
import type { Status } from '../status.js'
import { ago, moment, percentage } from './format.js'
import { choiceField, nameField, nameList, textField } from './forms.js'
import { framed } from './frame.js'
import { type Content, type Html, html } from './html.js'
import { badge, incidentPath, stateBadges, titleOf, verdictBadge } from './parts.js'
import { deliveryNotices, outlook } from './status.js'

export interface IncidentList {
  /** The filters, as they are in the address. */
  query: Record<string, string | undefined>
  open: IncidentRecord[]
  earlier: IncidentRecord[]
  /** The address of the next page, if there is one. */
  older?: string
  environments: string[]
  names: string[]
  silences: Silence[]
  status: Status
}

function entry({ diagnosis, verdicts }: IncidentRecord, silences: Silence[]): Html {
  const { incidentId, environment, summary, startedAt, causes, correction } = diagnosis
  const [first] = causes
  const isSilenced = first && silences.some((one) => one.environment === environment && one.component === blamed(first))
  return html`<li>
    <div>
      <p class="row"><a href="${incidentPath(incidentId)}">${titleOf(diagnosis)}</a> ${stateBadges(diagnosis)}
        ${verdictBadge(verdicts)} ${isSilenced && badge('quiet', 'silenced')}</p>
      <p class="muted">${summary}</p>
    </div>
    <p>${environment}<small>${correction ? "a person's word" : first && `${percentage(first.confidence)} confidence`}</small></p>
    <p>${ago(startedAt)}<small>${moment(startedAt)}</small></p>
  </li>`
}

export function incidentRows(listed: IncidentRecord[], silences: Silence[] = []): Content {
  return listed.length > 0 && html`<ol class="card incidents">${listed.map((item) => entry(item, silences))}</ol>`
}

function filters({ query, environments, names }: IncidentList, isFiltered: boolean): Html {
  const field = (label: string, name: string) => ({ label, name, value: query[name] })
  const choice = (label: string, name: string, values: string[]): Html =>
    choiceField(field(label, name), [['', 'Any'], ...unique([...values, ...(query[name] ? [query[name]] : [])])])
  return html`<form class="fields filters" action="/" role="search">
    ${textField(field('Search', 'q'), html`type="search"`)}
    ${nameField(field('Service', 'service'), false)}
    ${choice('Environment', 'environment', environments)}
    ${choice('Severity', 'severity', Severity.options)}
    ${choice('State', 'state', IncidentState.options)}
    ${query.team && textField(field('Team', 'team'))}
    <div class="row"><button>Filter</button>${isFiltered && html`<a href="/">Clear</a>`}</div>
    ${nameList(names)}
  </form>`
}

export function listPage(list: IncidentList): string {
  const { query, open, earlier, older, silences, status } = list
  const { tone, text } = outlook(status)
  const isFiltered = Object.values(query).some(Boolean)
  const group = (heading: string, listed: IncidentRecord[]): Content =>
    listed.length > 0 && html`<h2 class="label">${heading}</h2>${incidentRows(listed, silences)}`
  const nothing = isFiltered
    ? earlier.length === 0 &&
      html`<div class="card empty"><h2>No incident fits</h2><a href="/">See all incidents</a></div>`
    : html`<div class="card empty"><h2>No open incidents</h2><p class="muted">This page updates by itself.</p></div>`
  const silenced = unique(silences.map(({ component }) => component)).join(', ')
  return framed(
    { tab: 'Incidents', title: open.length ? `(${open.length}) Incidents` : 'Incidents' },
    html`<div class="stack">
      <h1>Incidents</h1>
      <div class="stack" id="outlook" data-live>
        <p class="notice ${tone}">${text} <a href="/status">See what is arriving</a></p>
        ${deliveryNotices(status)}
        ${silenced && html`<p class="notice quiet">Silenced: ${silenced}. <a href="/silences">See the silences</a></p>`}
      </div>
      ${filters(list, isFiltered)}
      <div class="stack" id="incidents" data-live>
        ${group('Open', open) || nothing}
        ${group('Earlier', earlier)}
        ${older && html`<p><a href="${older}" rel="next">Older incidents</a></p>`}
      </div>
    </div>`,
  )
}
