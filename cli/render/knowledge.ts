import type { Entry } from '../../activities/knowledge/entries.js'
import { ownSigns } from '../../activities/knowledge/symptoms.js'
import { describeEntry, lessonOf } from '../../activities/knowledge/wording.js'
import { aligned, decimal } from '../../io/number-text.js'
import { counted, plain } from '../../io/terminal.js'
import { clockTime } from '../../io/time-text.js'
import type { Experience, Symptoms } from '../../schemas/experience.js'

const ABOUT = { detective: 'component', diagnoser: 'type', onset: 'onset' }

/** An entry as people and scripts see it. */
export interface ListedEntry extends Pick<Entry, 'answer' | 'weight' | 'misled'> {
  about: string
  symptoms: Symptoms
  lesson: string
  /** Ids, newest first. */
  incidents: string[]
  overruled: string[]
}

export function listed(entry: Entry): ListedEntry {
  const { expert, answer, weight, misled, incidents, overruled } = entry
  const ids = (some: Experience[]): string[] => some.map(({ incidentId }) => incidentId)
  return {
    ...{ about: ABOUT[expert], answer, weight, misled, symptoms: incidents[0].symptoms, lesson: describeEntry(entry) },
    ...{ incidents: ids(incidents), overruled: ids(overruled) },
  }
}

export function renderEntries(entries: ListedEntry[]): string {
  const rows = entries.map(({ incidents, about, weight, lesson }) => [
    ...[incidents[0] ?? '', about, String(incidents.length), decimal(weight), lesson],
  ])
  return aligned([['LATEST', 'ABOUT', 'INCIDENTS', 'WEIGHT', 'LESSON'], ...rows], 5).join('\n')
}

function describeSuspect(symptoms: Symptoms): string {
  const signs = ownSigns(symptoms).map(({ role, direction, strength }) => `${role} ${direction} ${decimal(strength)}`)
  const { suspect, position } = symptoms
  const place = position ? `; trouble above it ${decimal(position.above)}, below it ${decimal(position.below)}` : ''
  return `${suspect}: ${signs.join(', ') || 'no sign'}${place}`
}

function describeStanding(id: string, { incidents, overruled, weight, misled, lesson }: ListedEntry): string {
  if (overruled.includes(id)) return `overruled by ${incidents[0]}: ${lesson}`
  const others = incidents.filter((other) => other !== id)
  const remarks = [
    `weight ${decimal(weight)}`,
    ...(others.length ? [`merged with ${others.join(', ')}`] : []),
    ...(misled ? [`misled ${counted(misled, 'time')}`] : []),
  ]
  return `${lesson} (${remarks.join('; ')})`
}

export function renderExperience(past: Experience, entries: ListedEntry[]): string {
  const { incidentId, environment, troubled, learnedAtMs, symptoms, bystanders } = past
  const rows = [
    ['Troubled', `${clockTime(troubled.fromMs)} to ${clockTime(troubled.toMs)}, in ${environment}`],
    ['Learned', clockTime(learnedAtMs)],
    ['Cause', describeSuspect(symptoms)],
    ...past.messages.map((message) => ['Message', message]),
    ...bystanders.map((bystander) => ['Bystander', describeSuspect(bystander)]),
    ...entries.map((entry) => [`On the ${entry.about}`, describeStanding(incidentId, entry)]),
  ]
  return [plain(`Incident ${incidentId}: ${lessonOf(past)}`), ...aligned(rows, 2)].join('\n')
}
