import { createHash } from 'node:crypto'
import { briefOf } from '../activities/agents/prompt-context.js'
import { claimPrompting } from '../activities/agents/prompts.js'
import { lastRequest } from '../activities/agents/turn.js'
import { jsonSchemaOf, type ModelRequest } from '../activities/model/request.js'
import { counted } from '../io/terminal.js'
import type { Config } from '../schemas/config/config.js'
import { blamed, type Diagnosis, type Evidence } from '../schemas/diagnosis.js'
import { InputError } from '../schemas/errors.js'
import type { Brief, Claim, Expert } from '../schemas/team.js'
import type { SolvedIncident } from '../schemas/training.js'

/** Changing this, or the draw, would hold out incidents that earlier adapters were trained on. */
const HELD_OUT_SHARE = 1 / 3
const MIN_INCIDENTS_EACH = 10

type Settings = Config['model']
type Request = ModelRequest<Omit<Claim, 'expert'>>

/** One question to one expert, and what its reply is checked against. */
export interface Task {
  expert: Expert
  request: Request
  brief: Brief
  truth: SolvedIncident['truth']
}

export interface Split {
  training: SolvedIncident[]
  heldOut: SolvedIncident[]
}

const NEEDS: Record<Expert, string> = {
  detective: 'two suspects or more, the true cause among them',
  diagnoser: 'a known family, and the true cause among its suspects',
  onset: 'a known onset, and the true cause among its suspects',
}

function requestFor(expert: Expert, brief: Brief, settings: Settings): Request | undefined {
  return lastRequest(claimPrompting(expert, brief, settings), settings)
}

/** In the order of the prompt. */
export function suspectsIn({ reply }: Request): string[] {
  const field = jsonSchemaOf(reply).properties?.component
  return typeof field === 'object' ? (field.enum ?? []).map(String).filter(Boolean) : []
}

/** The prompt that asks an expert for its answer, as an investigation without tools sends it. Undefined if the incident can teach this expert nothing. */
export function rankedTask(expert: Expert, incident: SolvedIncident, settings: Settings): Task | undefined {
  const { diagnosis } = incident
  const brief = briefOf(diagnosis)
  const request = requestFor(expert, brief, settings)
  // A label may name the pod, and a prompt names its service.
  const pod = diagnosis.evidence.find(({ component }) => component === incident.truth.component)
  const truth = { ...incident.truth, component: pod ? blamed(pod) : incident.truth.component }
  const suspects = request ? suspectsIn(request) : []
  const answerable = { detective: suspects.length > 1, diagnoser: truth.family, onset: truth.startedAtMs }[expert]
  return request && answerable && suspects.includes(truth.component) ? { expert, request, brief, truth } : undefined
}

/** Ids count up from the first suspect, so the old ones would give the ranking away. */
function renumbered(diagnosis: Diagnosis, order: string[]): Diagnosis {
  const place = (fact: Evidence): number => (order.includes(blamed(fact)) ? order.indexOf(blamed(fact)) : order.length)
  const sorted = diagnosis.evidence.toSorted((a, b) => Number(!!a.query) - Number(!!b.query) || place(a) - place(b))
  const newId = (id: string): string => `e${sorted.findIndex((fact) => fact.id === id) + 1}`
  return {
    ...diagnosis,
    evidence: sorted.map((fact) => ({ ...fact, id: newId(fact.id) })),
    causes: diagnosis.causes.map((cause) => ({ ...cause, evidence: cause.evidence.map(newId) })),
  }
}

/** With no ranking, and no more than `depth` facts for each of these suspects. */
function unranked(brief: Brief, suspects: string[], depth: number): Brief {
  const evidence = suspects.flatMap((name) => brief.evidence.filter((fact) => blamed(fact) === name).slice(0, depth))
  return { ...brief, evidence, causes: [] }
}

/** The same suspects in the order that `seed` draws. Neither place, ids nor number of facts tells which one led. */
export function shuffledTask(expert: Expert, incident: SolvedIncident, settings: Settings, seed: string) {
  const ranked = rankedTask(expert, incident, settings)
  if (!ranked) return undefined
  const order = shuffled(suspectsIn(ranked.request), `${seed} ${incident.id}`)
  const brief = briefOf(renumbered(incident.diagnosis, order))
  const counts = order.map((name) => brief.evidence.filter((fact) => blamed(fact) === name).length)
  // A wordy first suspect can crowd out the last, which would make the cause likelier to be early.
  for (let depth = Math.max(...counts); depth > 0; depth--) {
    const request = requestFor(expert, unranked(brief, order, depth), settings)
    if (request && suspectsIn(request).length === order.length) return { ...ranked, request, brief }
  }
  return undefined
}

/** An incident's side depends on its id alone, so no adapter, however old, was trained on one that is held out. */
export function split(expert: Expert, incidents: SolvedIncident[], settings: Settings): Split {
  const usable = incidents.filter((incident) => rankedTask(expert, incident, settings))
  const heldOut = usable.filter(({ id }) => draw('held out', id) < HELD_OUT_SHARE)
  const training = usable.filter((incident) => !heldOut.includes(incident))
  if (Math.min(training.length, heldOut.length) >= MIN_INCIDENTS_EACH) return { training, heldOut }
  throw new InputError(
    `too few incidents to train the ${expert} expert: it takes ${MIN_INCIDENTS_EACH} to train on and ` +
      `${MIN_INCIDENTS_EACH} to hold out, which is about ${MIN_INCIDENTS_EACH / HELD_OUT_SHARE} in all, and there are ` +
      `${training.length} and ${heldOut.length}.\nOf ${counted(incidents.length, 'solved incident')}, ${usable.length} ` +
      `had ${NEEDS[expert]}.\nConfirm more with "faultline feedback", or name a folder of labelled recordings.`,
  )
}

/** From 0 up to 1, and the same for the same words, so that a resumed run draws what an unbroken one would. */
export function draw(...words: (string | number)[]): number {
  return createHash('sha256').update(JSON.stringify(words)).digest().readUInt32BE() / 2 ** 32
}

export function shuffled<Item>(items: readonly Item[], seed: string): Item[] {
  const drawn = items.map((item, place) => ({ item, key: draw(seed, place) }))
  return drawn.sort((a, b) => a.key - b.key).map(({ item }) => item)
}
