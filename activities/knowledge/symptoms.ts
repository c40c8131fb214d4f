import { entry, unique } from '../../analysis/collections.js'
import { CallGraph } from '../../analysis/entities/call-graph.js'
import { blamed, type Evidence, type Verdict } from '../../schemas/diagnosis.js'
import {
  type Experience,
  MAX_MESSAGE_CHARACTERS,
  MAX_MESSAGES,
  MAX_SIGNS,
  type Sign,
  type Symptoms,
} from '../../schemas/experience.js'

/** The role of the evidence that stands in for a cause with no sign of its own. */
export const PRECEDENT_ROLE = 'precedent'
/** Knock-on effects look much alike whatever the cause, so they count for less. */
const PLACE_WEIGHT = { suspect: 1, elsewhere: 0.25 }
/** Small enough that a name alone is never a match, and that a pattern alone can be. */
const NAME_SHARE = 0.2
const POSITION_SHARE = 0.25

export type Observed = Pick<Verdict, 'evidence'> & Partial<Pick<Verdict, 'calls'>>

/** What the scan found. What SOPs and experience add depends on what was known at the time, so it is no symptom. */
const scanned = ({ evidence }: Observed): Evidence[] =>
  evidence.filter(({ query, role }) => query === undefined && role !== PRECEDENT_ROLE)

const keyOf = ({ place, role, direction }: Sign): string => `${place} ${role} ${direction}`
export const ownSigns = ({ signs }: Symptoms): Sign[] => signs.filter(({ place }) => place === 'suspect')

/** The strongest sign of each kind, on the suspect and elsewhere, and where the suspect stands among the troubled. */
export function symptomsAt(suspect: string, observed: Observed, graph = new CallGraph(observed.calls ?? [])): Symptoms {
  const facts = scanned(observed).sort((a, b) => b.strength - a.strength)
  const signs = new Map<string, Sign>()
  for (const fact of facts) {
    const { role, direction, strength } = fact
    const sign: Sign = { role, direction, strength, place: blamed(fact) === suspect ? 'suspect' : 'elsewhere' }
    entry(signs, keyOf(sign), () => sign)
  }
  const worstOf = (names: Set<string>): number => facts.find((fact) => names.has(blamed(fact)))?.strength ?? 0
  const position = { above: worstOf(graph.dependentsOf(suspect)), below: worstOf(graph.dependenciesOf(suspect)) }
  return { suspect, signs: [...signs.values()].slice(0, MAX_SIGNS), ...(graph.has(suspect) && { position }) }
}

/** What the suspect's logs and events said. A template is redacted, and has no values in it. */
export function messagesAt(suspect: string, observed: Observed): string[] {
  const isWorded = ({ modality, role }: Evidence): boolean =>
    modality === 'event' || (modality === 'log' && !role.endsWith('sequence'))
  const facts = scanned(observed).filter(
    (fact) => blamed(fact) === suspect && fact.direction === 'up' && isWorded(fact),
  )
  const said = facts
    .sort((a, b) => b.strength - a.strength)
    .map(({ signal }) => signal.slice(0, MAX_MESSAGE_CHARACTERS))
  return unique(said.filter((text) => /\p{L}/u.test(text))).slice(0, MAX_MESSAGES)
}

/** As seen from the first cause. */
export function symptomsOf(verdict: Observed & Pick<Verdict, 'causes'>): Symptoms {
  return symptomsAt(verdict.causes[0] ? blamed(verdict.causes[0]) : '', verdict)
}

/** As seen from each that has signs. The evidence is numbered by rank, so the first is whom it alone put first. */
export function sceneOf(observed: Observed): Symptoms[] {
  const graph = new CallGraph(observed.calls ?? [])
  return unique(scanned(observed).map(blamed)).map((name) => symptomsAt(name, observed, graph))
}

type Weights = ReadonlyMap<string, number>

/** The weighted Jaccard index, from 0 to 1. */
function overlap(a: Weights, b: Weights): number {
  let [shared, total] = [0, 0]
  for (const [key, weight] of a) {
    shared += Math.min(weight, b.get(key) ?? 0)
    total += weight
  }
  for (const weight of b.values()) total += weight
  return shared && shared / (total - shared)
}

/** Each is compared with many others, so its weights are worked out once. */
function weighing<Subject extends object>(
  weigh: (subject: Subject) => [string, number][],
): (subject: Subject) => Weights {
  const known = new WeakMap<Subject, Weights>()
  return (subject) => entry(known, subject, () => new Map(weigh(subject)))
}

const allWeights = weighing(({ signs }: Symptoms) =>
  signs.map((sign) => [keyOf(sign), sign.strength * PLACE_WEIGHT[sign.place]]),
)
const ownWeights = weighing((symptoms: Symptoms) => ownSigns(symptoms).map((sign) => [keyOf(sign), sign.strength]))
// Squared, because the faint signs differ from one occurrence of a fault to the next.
const sceneWeights = weighing((scene: readonly Symptoms[] | Experience) =>
  ('cause' in scene ? [scene.symptoms, ...scene.bystanders] : scene).flatMap((symptoms) =>
    ownSigns(symptoms).map((sign): [string, number] => [`${keyOf(sign)} ${symptoms.suspect}`, sign.strength ** 2]),
  ),
)

/** How alike two incidents are, from 0 to 1: mostly their signs, and a little for the same suspect. */
export function similarity(a: Symptoms, b: Symptoms): number {
  const signs = overlap(allWeights(a), allWeights(b))
  return signs && (1 - NAME_SHARE) * signs + (a.suspect === b.suspect ? NAME_SHARE : 0)
}

/** How alike two suspects are, from 0 to 1, whatever their names: their own signs, and their place among the troubled. */
export function likeness(a: Symptoms, b: Symptoms): number {
  const [here, there] = [a.position, b.position]
  const apart = here && there ? (Math.abs(here.above - there.above) + Math.abs(here.below - there.below)) / 2 : 0
  return overlap(ownWeights(a), ownWeights(b)) * (1 - POSITION_SHARE * apart)
}

/** How nearly the same signs show on the very same components, from 0 to 1. */
export function recurrence(scene: readonly Symptoms[] | Experience, past: Experience): number {
  const first = 'cause' in scene ? scene.firstSuspect : scene[0]?.suspect
  return first === past.firstSuspect ? overlap(sceneWeights(scene), sceneWeights(past)) : 0
}
