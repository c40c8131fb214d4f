import type { Config } from '../../../schemas/config/config.js'
import type { IncidentRecord } from '../../incident-record.js'
import { framed } from '../frame.js'
import { incidentPath, titleOf } from '../parts.js'
import { type ActionState, actions } from './actions.js'
import { incidentArticle } from './incident.js'
import { questionForm } from './questions.js'

export function incidentPage(state: IncidentRecord & ActionState, config: Config): string {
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
      actions: actions(state),
      questionForm: diagnosis.kind !== 'blind' && questionForm(diagnosis, state.refused?.question),
    }),
  )
}
