import type { Config } from '../../../schemas/config/config.js'
import type { IncidentRecord } from '../../incident-record.js'
import { framed } from '../frame.js'
import { type Html, html } from '../html.js'
import { incidentPath, titleOf } from '../parts.js'
import { type ActionState, actions } from './actions.js'
import { incidentArticle } from './incident.js'
import { questionForm } from './questions.js'

type PageState = IncidentRecord &
  ActionState & {
    /** The incidents that the alerts of this investigation have moved to. */
    continuedIn?: string[]
  }

const continuation = (id: string): Html =>
  html`<p class="notice">The sentinel has since found this fault. It goes on as <a href="${incidentPath(id)}">incident ${id}</a>.</p>`

export function incidentPage(state: PageState, config: Config): string {
  const { diagnosis, verdicts, alerts, answers } = state
  return framed(
    { tab: 'Incidents', title: titleOf(diagnosis), path: incidentPath(diagnosis.incidentId) },
    incidentArticle({
      diagnosis,
      verdicts,
      alerts,
      answers,
      links: config.console.links,
      idPrefix: '',
      actions: [state.continuedIn?.map(continuation), actions(state)],
      questionForm: diagnosis.kind !== 'blind' && questionForm(diagnosis, state.refused?.question),
    }),
  )
}
