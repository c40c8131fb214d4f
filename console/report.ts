import { writeFile } from 'node:fs/promises'
import type { Config } from '../schemas/config/config.js'
import type { Diagnosis } from '../schemas/diagnosis.js'
import { InputError, messageOf } from '../schemas/errors.js'
import type { IncidentRecord } from './incident-record.js'
import { htmlDocument } from './pages/document.js'
import { moment } from './pages/format.js'
import { html } from './pages/html.js'
import { incidentArticle } from './pages/incident/incident.js'
import { anchor } from './pages/incident/view.js'
import { stateBadges, table, titleOf } from './pages/parts.js'

export function htmlReport(records: readonly IncidentRecord[], config: Config): string {
  const views = records.map((record, index) => ({
    ...record,
    links: config.console.links,
    idPrefix: `i${index + 1}-`,
  }))
  const contents = table(
    ['Incident', 'Since', 'State'],
    views.map((view) => [
      html`<a href="#${anchor(view, 'incident')}">${titleOf(view.diagnosis)}</a>`,
      moment(view.diagnosis.startedAt),
      stateBadges(view.diagnosis),
    ]),
  )
  const only = records.length === 1 ? records[0]?.diagnosis : undefined
  const title = only ? titleOf(only) : `${records.length || 'No'} incidents`
  return htmlDocument({
    title,
    masthead: html`<span class="muted">Incident report</span>`,
    main: [!only && html`<section><h1>${title}</h1>${contents}</section>`, views.map(incidentArticle)],
  })
}

/** The incident page as one file, which has no script and loads nothing. */
export async function writeHtmlReport(path: string, diagnoses: readonly Diagnosis[], config: Config): Promise<void> {
  await writeFile(
    path,
    htmlReport(
      diagnoses.map((diagnosis) => ({ diagnosis })),
      config,
    ),
  ).catch((error: unknown) => {
    throw new InputError(`cannot write the report ${path}: ${messageOf(error)}`)
  })
}
