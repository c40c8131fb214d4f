import type { EnrichedAlert } from '../../../schemas/alert.js'
import { moment } from '../format.js'
import { type Content, html } from '../html.js'
import { badge, table } from '../parts.js'

export function joinedAlerts(alerts: readonly EnrichedAlert[]): Content {
  const rows = alerts.map(({ alert, component, role, cause, receivedAt }) => [
    html`<b>${alert.labels.alertname ?? 'Unnamed'}</b> ${alert.status === 'resolved' && badge('good', 'resolved')}<br><small>${alert.annotations?.summary}</small>`,
    component,
    role !== 'unknown' ? role : cause ? 'at the same time' : 'not explained',
    moment(alert.startsAt ?? receivedAt),
  ])
  return table(['Alert', 'About', 'Role', 'Since'], rows)
}
