import { blamed, type Cause, type Verdict } from '../../schemas/diagnosis.js'
import { AMOUNT, amountOf, type Question, unclear } from './question.js'

/** A diagnosis lists no more causes than this. */
const MAX_FAILURES = 5
const NOUN = '(?:failure|fault|incident|outage|problem|issue|cause|culprit|thing)s?'
const QUALIFIER =
  '(?:separate|distinct|different|independent|unrelated|concurrent|simultaneous|system|service|recorded|reported|known|root)'
const COUNTED = new RegExp(`(?<![\\w.-])(${AMOUNT}|both)(?: ${QUALIFIER}){0,3} ${NOUN}\\b`, 'gi')
const STATED = new RegExp(`\\bnumber of ${NOUN}\\b[^.?\\d·]{0,60}?(?: is| was|:) (${AMOUNT})\\b`, 'gi')

/** How many failures the question says there were: one unless it says more. */
export function takeFailureCount(question: Question): number {
  const read = ({ 1: amount = '' }: RegExpExecArray): number => (/both/i.test(amount) ? 2 : amountOf(amount))
  // Larger numbers count failed requests, as in "we saw 500 failures", or are the year before the word.
  const counts = [...question.take(STATED, read), ...question.take(COUNTED, read)].filter((count) => count <= 10)
  const count = Math.max(1, ...counts.map(Math.floor))
  if (count <= MAX_FAILURES) return count
  throw unclear(`a diagnosis names at most ${MAX_FAILURES} failures`, 'ask about a shorter range, or use "replay"')
}

/** When the evidence for a cause first showed. */
export function onsetOf(verdict: Verdict, cause: Cause): string {
  if (cause === verdict.causes[0]) return verdict.startedAt
  return verdict.evidence.find(({ id }) => id === cause.evidence[0])?.since ?? verdict.startedAt
}

/** For a question that names several failures: puts that many causes first, those not ruled out ahead, and names each. */
export function withFailures(verdict: Verdict, count: number): Verdict {
  const [first, ...others] = verdict.causes
  if (count < 2 || !first) return verdict
  const isSymptom = (cause: Cause): number =>
    Number(blamed(cause) === blamed(first) || verdict.ruledOut.some(({ component }) => component === cause.component))
  const causes = [first, ...others.toSorted((a, b) => isSymptom(a) - isSymptom(b))]
  const further = causes.slice(1, count).map((cause, index) => {
    const fact = verdict.evidence.find(({ id }) => id === cause.evidence[0])
    const doubt = isSymptom(cause) ? 'though it may be a symptom' : `${Math.round(100 * cause.confidence)}% sure`
    const since = onsetOf(verdict, cause).slice(11, 19)
    return `Failure ${index + 2} of ${count}: ${cause.component}, ${cause.type}, since ${since} UTC, ${doubt}${fact ? `: ${fact.text}` : ''}.`
  })
  const shortfall = causes.length < count ? [`The telemetry shows only ${causes.length} of the ${count} failures.`] : []
  return { ...verdict, causes, summary: [verdict.summary, ...further, ...shortfall].join(' ') }
}
