import type { Config } from '../../../schemas/config/config.js'
import type { IncidentRecord } from '../../incident-record.js'
import { type Content, html } from '../html.js'

export interface IncidentView extends IncidentRecord {
  links: Config['console']['links']
  /** Begins every id in the page, since a report may hold several incidents. */
  idPrefix: string
  /** The buttons. Only a served page has them, or can link to other incidents. A report folds no evidence away. */
  actions?: Content
  questionForm?: Content
}

export const anchor = ({ idPrefix }: IncidentView, name: string): string => idPrefix + name

/** A link to the evidence, or plain text if the diagnosis has none of that id. */
function citation(view: IncidentView, id: string): Content {
  const cited = view.diagnosis.evidence.find((evidence) => evidence.id === id)
  return cited ? html`<a class="cite" href="#${anchor(view, id)}" title="${cited.text}">${id}</a>` : id
}

export function citations(view: IncidentView, ids: readonly string[]): Content {
  return ids.map((id) => html` ${citation(view, id)}`)
}

/** Links the evidence ids in an agent's words, and leaves those that are part of a longer name. */
export function withCitations(view: IncidentView, text: string): Content {
  const unbracketed = text.replace(/ \[(e\d+(?:, e\d+)*)\]/g, ' $1')
  return unbracketed
    .split(/(?<![\w./-])(e\d+)(?![\w/-])/)
    .map((part, index) => (index % 2 ? citation(view, part) : part))
}

export function section(view: IncidentView, name: string, heading: string, body: Content): Content {
  // Even an empty one keeps its place, for a later revision to fill.
  return html`<div id="${anchor(view, name)}" data-live>${body && html`<section><h2>${heading}</h2>${body}</section>`}</div>`
}
