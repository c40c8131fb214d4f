import { unique } from '../collections.js'
import type { Deviation } from '../deviations/deviation.js'
import { alarmingWords } from '../signals/logs.js'
import { WEIGHTS } from '../weights.js'
import { type Context, MESSAGES, type Rule, theCaller, theOneNamed } from './rule.js'

const BAD_CREDENTIAL =
  /^HTTP 40[137]\b|authentication fail|unauthori[sz]ed|unauthenticated|access denied for|WRONGPASS|NOAUTH|invalid (password|credential|token|api.?key|username)|(credential|token|password|key)s? (has |is |have )?(expired|invalid|revoked)|expired (credential|token)/i
const THROTTLED = /^HTTP 429\b|too many requests|rate.?limit/i
/** Refusals are an outage once the requests that succeed have fallen by this share. */
const LOST_SUCCESSES = 0.25

/** A crawler or a scanner adds refused requests, and takes no good ones away. */
export function stopsRequests({ observed, baseline, volume }: Deviation): boolean {
  return (1 - observed) * volume < (1 - LOST_SUCCESSES) * (1 - baseline)
}

const refusedCallsTo = (entity: string, { moved }: Context): Deviation[] =>
  moved(entity, 'rejected', 'errors').filter(
    ({ signal, sample = '' }) => signal.caller && (signal.role === 'rejected' || BAD_CREDENTIAL.test(sample)),
  )

/** The one caller that is refused is at fault. Where several are, it is the callee that has changed. */
function theOneRefused(deviation: Deviation, context: Context): string | undefined {
  const [only, another] = unique(refusedCallsTo(deviation.signal.entity, context).map(({ signal }) => signal.caller))
  return another ? undefined : only
}

/** A server's own count of refusals repeats that of its callers, where they have one. */
function weightOfRefusal(deviation: Deviation, context: Context): number {
  const { signal } = deviation
  if (signal.role !== 'rejected') return WEIGHTS.roles[signal.role as 'errors']
  const isRepeat = !signal.caller && refusedCallsTo(signal.entity, context).length > 0
  return isRepeat || !stopsRequests(deviation) ? 0 : WEIGHTS.roles.rejected
}

const FAILING = { family: 'code', type: 'failing requests', reason: 'requests-failing' } as const
const UNUSUAL_LINES = { family: 'code', type: 'unusual log lines', rank: 0.4 } as const
const BROKEN_PATH = { family: 'code', type: 'broken code path', rank: 1 } as const

export const ERRORS: Rule[] = [
  {
    ...FAILING,
    roles: ['errors', 'error-log'],
    says: /^HTTP 50[24]$|" 50\d |bad gateway|gateway time-?out|while (connecting to|reading .* from) upstream/i,
    blames: theOneNamed,
    isRelayed: true,
    rank: 1.1,
  },
  {
    family: 'configuration',
    type: 'rejected credential',
    reason: 'credentials-rejected',
    advice: 'Check whether the credential that {name} uses has expired or been rotated, and give it the current one.',
    roles: MESSAGES,
    says: BAD_CREDENTIAL,
    weight: weightOfRefusal,
    blames: (deviation, context) => theOneRefused(deviation, context) ?? theCaller(deviation, context),
    explainedBy: ['rejected', 'errors', 'deploy', 'change'],
    rank: 4,
  },
  {
    family: 'traffic',
    type: 'rate limit reached',
    reason: 'rate-limited',
    advice: 'Raise the rate limit of {name}, or find out why it is called more often.',
    roles: MESSAGES,
    says: THROTTLED,
    weight: weightOfRefusal,
    rank: 3,
  },
  {
    family: 'code',
    type: 'refused requests',
    reason: 'requests-rejected',
    advice: 'Compare what {name} sends with what its callee expects. One of the two has probably just changed.',
    roles: ['rejected'],
    weight: weightOfRefusal,
    blames: theOneRefused,
    explainedBy: ['rejected', 'deploy', 'change'],
    rank: 1.2,
  },
  {
    family: 'configuration',
    type: 'missing setting',
    reason: 'missing-setting',
    advice: 'Compare the configuration of {name} with the last one that worked.',
    roles: MESSAGES,
    says: /environment variable|(missing|invalid|unknown) (required )?(config|setting|property|option)|ImproperlyConfigured|could not resolve placeholder/i,
    rank: 2,
  },
  {
    ...FAILING,
    roles: ['error-log'],
    says: /upstream|returned|responded|answered|call(ing)? to|request to|timed? ?out/i,
    blames: theOneNamed,
    rank: 1,
  },
  { ...FAILING, roles: ['errors', 'error-log'], rank: 1.05 },
  { ...BROKEN_PATH, roles: ['call-sequence', 'log-sequence'] },
  { ...BROKEN_PATH, roles: ['call-sequence', 'log-sequence'], direction: 'down' },
  {
    ...UNUSUAL_LINES,
    roles: ['warning-log'],
    when: ({ signal }) => alarmingWords(signal.name).length === 0,
    weight: () => (WEIGHTS.roles['warning-log'] + WEIGHTS.roles['log-line']) / 2,
  },
  { ...UNUSUAL_LINES, roles: ['warning-log', 'log-line'] },
]
