import { quantity } from '../../activities/evidence/wording.js'
import type { ChartedSeries } from '../charts.js'
import type { IncidentRecord } from '../incident-record.js'
import type { ServiceFacts, ServiceRange } from '../service.js'
import { count, moment } from './format.js'
import { framed } from './frame.js'
import { type Content, type Html, html } from './html.js'
import { chart } from './incident/chart.js'
import { incidentRows } from './list.js'
import { badge, servicePath, table } from './parts.js'

export const RANGES_IN_HOURS = [1, 6, 24]
const LEADING_CHARTS = 9
const MAX_CHARTS = 60
const MAX_CHANGES = 30

/** `troubled` has the names that open incidents involve, for each environment. */
export function servicesPage(names: Map<string, string[]>, troubled: Map<string, string[]>): string {
  const sections = [...names].map(([environment, known]) => {
    const isTroubled = (name: string): boolean => troubled.get(environment)?.includes(name) ?? false
    const items = known
      .toSorted((a, b) => Number(isTroubled(b)) - Number(isTroubled(a)))
      .map(
        (name) =>
          html`<li><a href="${servicePath(environment, name)}">${name}</a> ${isTroubled(name) && badge('bad', 'open incident')}</li>`,
      )
    return html`<h2 class="label">${environment}</h2><ul class="card names">${items}</ul>`
  })
  const nothing = html`<p class="card empty muted">No telemetry has been analysed yet.</p>`
  return framed(
    { tab: 'Services', title: 'Services' },
    html`<div class="stack" id="services" data-live><h1>Services and nodes</h1>${sections.length > 0 ? sections : nothing}</div>`,
  )
}

function signalCard({ signal, pointsOf }: ChartedSeries): Html {
  const { name, role, unit, caller, entity } = signal
  const points = pointsOf()
  const text = caller ? `${caller} → ${entity}` : name
  return html`<article class="card stack">
    <h3 class="row"><span class="label">${role.replaceAll('-', ' ')}</span>${quantity(points.at(-1)?.value ?? 0, unit)}</h3>
    <small>${text}</small>${chart({ points, unit, text })}
  </article>`
}

function signals(all: ChartedSeries[]): Content {
  const cards = (some: ChartedSeries[]): Html => html`<div class="cards">${some.map(signalCard)}</div>`
  const rest = all.slice(LEADING_CHARTS, MAX_CHARTS)
  const left =
    all.length > MAX_CHARTS && html`<p class="muted">${count(all.length - MAX_CHARTS)} more are not drawn.</p>`
  const more = html`<details id="more-signals"><summary>Show more signals (${rest.length})</summary>${cards(rest)}${left}</details>`
  return all.length > 0 && [cards(all.slice(0, LEADING_CHARTS)), rest.length > 0 && more]
}

export function servicePage(range: ServiceRange, facts: ServiceFacts, incidents: IncidentRecord[]): string {
  const { environment, name, fromMs, toMs } = range
  const links = (names: string[]): Html =>
    html`<span class="row">${names.map((other) => html`<a href="${servicePath(environment, other)}">${other}</a>`)}</span>`
  const neighbours = Object.entries({ 'Called by': facts.callers, Calls: facts.callees, 'Runs on': facts.nodes })
    .filter(([, names]) => names.length > 0)
    .map(([label, names]) => html`<div><dt>${label}</dt><dd>${links(names)}</dd></div>`)
  const ranges = RANGES_IN_HOURS.map((hours) =>
    hours * 3_600_000 === toMs - fromMs
      ? html`<b>${hours} h</b>`
      : html`<a href="${servicePath(environment, name)}&amp;hours=${hours}">${hours} h</a>`,
  )
  const section = (heading: string, body: Content, otherwise: string): Html =>
    html`<section><h2>${heading}</h2>${body || html`<p class="muted">${otherwise}</p>`}</section>`
  const changes = facts.changes.slice(0, MAX_CHANGES).map(({ atMs, text }) => [moment(atMs), text])
  const all = html`<a href="/?${String(new URLSearchParams({ environment, service: name }))}">All incidents of ${name}</a>`
  return framed(
    { tab: 'Services', title: name },
    html`<div id="service" data-live>
      <div class="stack"><h1>${name}</h1><p class="row"><span class="muted">${environment}, up to ${moment(toMs)}</span>${ranges}</p></div>
      ${section('Neighbours', neighbours.length > 0 && html`<dl class="card stack">${neighbours}</dl>`, 'No calls were seen in this time.')}
      ${section('Signals', signals(facts.signals), 'It has no readings in this time.')}
      ${section('Changes', table(['Time', 'Change'], changes), 'None was seen in this time.')}
      ${section('Incidents', incidents.length > 0 && [incidentRows(incidents), all], 'It has been in no incident.')}
    </div>`,
  )
}
