import { percent } from '../../activities/knowledge/wording.js'
import { painter, plain } from '../../io/terminal.js'
import { clockTime } from '../../io/time-text.js'
import { type Diagnosis, stateOf } from '../../schemas/diagnosis.js'
import type { Feedback } from '../../schemas/feedback.js'
import { firstBlamed } from '../../workflows/diagnosis.js'

export interface ListedIncident extends Diagnosis {
  feedback?: Feedback
}

const COLUMNS: Record<string, (incident: ListedIncident) => string> = {
  ID: ({ incidentId }) => incidentId,
  STARTED: ({ startedAt }) => clockTime(startedAt),
  ENVIRONMENT: ({ environment }) => environment,
  STATE: stateOf,
  CAUSE: describeCause,
  SURE: describeConfidence,
  FEEDBACK: describeFeedback,
}

function describeCause(incident: Diagnosis): string {
  if (incident.kind === 'blind') return 'blind: no telemetry'
  return incident.causes[0] ? `${firstBlamed(incident)}: ${incident.causes[0].type}` : '-'
}

function describeConfidence({ kind, status, correction, causes: [first] }: Diagnosis): string {
  if (kind === 'blind') return '-'
  if (correction) return 'by a person'
  return status === 'diagnosed' && first ? percent(first.confidence) : 'inconclusive'
}

/** After "wrong", the incident may have a new suspect that nobody has judged. */
function describeFeedback({ feedback, dismissed }: ListedIncident): string {
  if (!feedback) return '-'
  return !feedback.cause && dismissed ? `not ${dismissed.join(', ')}` : describeJudgement(feedback)
}

export function describeJudgement({ judgement, cause }: Feedback): string {
  if (!cause) return 'marked wrong'
  const family = cause.family === 'unknown' ? '' : ` (${cause.family})`
  return `${judgement === 'confirmed' ? 'confirmed as' : 'corrected to'} ${cause.name}${family}`
}

export function renderIncidents(incidents: ListedIncident[]): string {
  const columns = Object.entries(COLUMNS).map(([title, cell]) => {
    const cells = [title, ...incidents.map((incident) => plain(cell(incident)))]
    const width = cells.reduce((widest, text) => Math.max(widest, text.length), 0)
    return cells.map((text) => text.padEnd(width))
  })
  const line = (row: number): string =>
    columns
      .map((cells) => cells[row])
      .join('  ')
      .trimEnd()
  return [painter()('dim', line(0)), ...incidents.map((_, index) => line(index + 1))].join('\n')
}
