import { z } from 'zod'
import { blamed, type Diagnosis, IncidentState, stateOf } from '../../schemas/diagnosis.js'
import { InputError } from '../../schemas/errors.js'
import type { Feedback } from '../../schemas/feedback.js'
import { quote } from './facts.js'
import { defineTool, Name, Service, type ToolContext, Words } from './tool.js'

const MAX_INCIDENTS = 20

function describeFeedback(feedback: Feedback | undefined): string {
  if (!feedback) return ''
  const { judgement, cause, note } = feedback
  const found = cause ? `: the cause was ${cause.name} (${cause.family})` : ''
  return `A person marked it ${judgement}${found}.${note ? ` Their note: ${quote(note)}` : ''}`
}

function headline(diagnosis: Diagnosis): string {
  const { incidentId, startedAt, environment, severity, summary } = diagnosis
  return `${incidentId} ${startedAt} ${environment}, ${stateOf(diagnosis)}, ${severity}: ${summary}`
}

/** A revision must not learn from what came after it. */
const hadBegun = ({ startedAt }: Diagnosis, { scope }: ToolContext): boolean => Date.parse(startedAt) <= scope.toMs

export const listIncidents = defineTool({
  name: 'list_incidents',
  description: 'Open and past incidents, newest first, with the causes that people confirmed.',
  parameters: z.strictObject({
    service: Service.optional().describe('blamed or harmed'),
    text: Words.optional().describe('words in the summary'),
    state: IncidentState.optional(),
    before: Name.optional().describe('the last id of the page before'),
  }),
  async run({ service, text, state, before }, context) {
    const { diagnoses, knowledge } = context.store
    const page = await diagnoses.list({ service, search: text, states: state && [state], before }, MAX_INCIDENTS)
    const notes: string[] = []
    for (const diagnosis of page.filter((each) => hadBegun(each, context))) {
      notes.push(`${headline(diagnosis)} ${describeFeedback(await knowledge.feedback(diagnosis.incidentId))}`)
    }
    if (page.length === MAX_INCIDENTS) notes.push('There may be older ones.')
    return {
      notes: notes.length ? notes : ['There is no such incident. list_entities shows what is in trouble in any range.'],
    }
  },
})

export const getIncident = defineTool({
  name: 'get_incident',
  description: "One incident's diagnosis: its causes, evidence, what was ruled out, and the next steps.",
  parameters: z.strictObject({ id: Name }),
  async run({ id }, context) {
    const { store, scope } = context
    const diagnosis = await store.diagnoses.get(id)
    if (!diagnosis || !hadBegun(diagnosis, context)) {
      throw new InputError(`there is no incident ${JSON.stringify(id)}; try list_incidents`)
    }
    const { causes, ruledOut, changes, missing, degraded, nextSteps = [], evidence, status, asOf, harm } = diagnosis
    const section = (title: string, lines: readonly string[]): string[] => lines.map((line) => `${title}: ${line}`)
    const cited = new Set(causes.flatMap((cause) => cause.evidence.slice(0, 3)))
    const facts = evidence.toSorted((a, b) => Number(cited.has(b.id)) - Number(cited.has(a.id)))
    // What was measured in another incident must not pass for evidence in this one.
    const isCitable = scope.incidentId === id
    return {
      notes: [
        headline(diagnosis),
        `${status}, from telemetry up to ${asOf}. ${describeFeedback(await store.knowledge.feedback(id))}`,
        ...section('harm', harm ? [harm] : []),
        ...section(
          'cause',
          causes.map((cause) => {
            const pod = cause.component === blamed(cause) ? '' : ` (pod ${cause.component})`
            return `${blamed(cause)}${pod}, ${cause.reason ?? cause.type}, confidence ${cause.confidence}`
          }),
        ),
        ...section(
          'ruled out',
          ruledOut.map(({ component, reason }) => `${component}: ${reason}`),
        ),
        ...section('change', changes),
        ...section('missing', [...missing, ...degraded]),
        ...section('next', nextSteps),
        ...section('evidence', isCitable ? [] : facts.map((fact) => `${blamed(fact)}: ${fact.text}`)),
      ],
      facts: isCitable ? facts : [],
    }
  },
})
