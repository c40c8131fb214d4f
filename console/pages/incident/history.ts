import { moment, percentage } from '../format.js'
import { type Content, html } from '../html.js'
import { incidentPath, table } from '../parts.js'
import type { IncidentView } from './view.js'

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

/** One row for each run of revisions that blamed the same thing. */
export function revisions({ diagnosis: { revisions } }: IncidentView): Content {
  const turns = revisions.filter(({ cause }, index) => cause !== revisions[index - 1]?.cause)
  const rows = turns.map((turn, index) => {
    const next = turns[index + 1]
    const [first, last] = [revisions.indexOf(turn) + 1, next ? revisions.indexOf(next) : revisions.length]
    return [first === last ? first : `${first} to ${last}`, moment(turn.asOf), turn.cause || 'nothing']
  })
  return table(['Revisions', 'From', 'Blamed'], rows)
}
