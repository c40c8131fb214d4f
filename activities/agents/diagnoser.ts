import { best } from '../../analysis/collections.js'
import type { Role } from '../../analysis/series/signal.js'
import type { CaseFile, TypeFinding } from '../../schemas/case-file.js'
import type { Evidence, Family } from '../../schemas/diagnosis.js'
import { cited } from './citations.js'

interface Rule {
  roles: Role[]
  direction?: 'down'
  /** Another role that must have risen too. */
  along?: Role[]
  family: Family
  type: string
  /** How far the sign outranks others of equal strength. A reason for errors and delays outranks them. */
  rank: number
}

const FAILURES: Role[] = ['errors', 'error-log', 'call-sequence', 'log-sequence']
const DELAYS: Role[] = ['latency', 'duration', 'self-time']

const RULES: Rule[] = [
  { roles: ['oom'], family: 'memory', type: 'out of memory', rank: 6 },
  { roles: ['change'], family: 'configuration', type: 'bad configuration change', rank: 2 },
  // Filling memory takes CPU, but burning CPU takes no memory.
  { roles: ['memory'], along: ['cpu'], family: 'memory', type: 'memory pressure', rank: 4.4 },
  { roles: ['memory'], family: 'memory', type: 'memory pressure', rank: 1.2 },
  { roles: ['traffic', 'call-rate'], along: ['cpu'], family: 'traffic', type: 'traffic surge', rank: 3.5 },
  { roles: ['traffic', 'call-rate'], along: DELAYS, family: 'traffic', type: 'traffic surge', rank: 0.6 },
  { roles: ['cpu'], along: [...DELAYS, 'wire-time'], family: 'cpu', type: 'cpu saturation', rank: 3 },
  { roles: ['cpu'], family: 'cpu', type: 'cpu saturation', rank: 1.6 },
  { roles: ['cpu-throttling'], family: 'cpu', type: 'cpu throttling', rank: 1.4 },
  { roles: ['disk'], family: 'disk', type: 'disk pressure', rank: 1.6 },
  { roles: ['restarts'], family: 'availability', type: 'restarts', rank: 1.5 },
  { roles: ['up', 'reporting'], direction: 'down', family: 'availability', type: 'outage', rank: 1.5 },
  { roles: ['no-answer'], family: 'availability', type: 'not answering', rank: 1.3 },
  { roles: ['deploy'], along: [...FAILURES, ...DELAYS], family: 'code', type: 'bad deploy', rank: 1.5 },
  { roles: ['network-errors'], family: 'network', type: 'packet loss', rank: 1.3 },
  { roles: ['wire-time'], family: 'network', type: 'network delay', rank: 1.1 },
  { roles: ['errors', 'error-log'], family: 'code', type: 'failing requests', rank: 1.05 },
  { roles: ['call-sequence', 'log-sequence'], family: 'code', type: 'broken code path', rank: 1 },
  { roles: ['call-sequence', 'log-sequence'], direction: 'down', family: 'code', type: 'broken code path', rank: 1 },
  { roles: ['self-time'], family: 'code', type: 'slow code', rank: 0.9 },
  // A service that is slow with no resource under pressure is most often waiting on the network.
  { roles: ['latency'], family: 'network', type: 'slow responses', rank: 0.55 },
  { roles: ['duration'], family: 'unknown', type: 'slow responses', rank: 0.5 },
  { roles: ['warning-log', 'log-line'], family: 'code', type: 'unusual log lines', rank: 0.4 },
  { roles: ['saturation'], family: 'unknown', type: 'saturation', rank: 0.4 },
]

/** The evidence comes most telling first, so a rule cites the first item that it matches. */
function readSigns(evidence: readonly Evidence[]): { rule: Rule; sign: Evidence } | undefined {
  const having = (roles: readonly string[], direction = 'up'): Evidence[] =>
    evidence.filter((item) => roles.includes(item.role) && item.direction === direction)
  const matches = RULES.flatMap((rule) => {
    const signs = rule.along && having(rule.along).length === 0 ? [] : having(rule.roles, rule.direction)
    return signs.slice(0, 1).map((sign) => ({ rule, sign, strength: Math.max(...signs.map((item) => item.strength)) }))
  })
  return best(matches, ({ rule, strength }) => rule.rank * strength)
}

/** The Failure Diagnoser: what kind of failure each candidate shows. */
export function findTypes(caseFile: CaseFile): TypeFinding {
  const types = caseFile.candidates.map(({ component, evidence }) => {
    const found = readSigns(cited(caseFile, evidence))
    if (!found)
      return { component, family: 'unknown' as const, type: 'unusual behaviour', evidence: evidence.slice(0, 1) }
    return { component, family: found.rule.family, type: found.rule.type, evidence: [found.sign.id] }
  })
  const steps = types.slice(0, 1).map(({ component, type, evidence }) => ({
    agent: 'diagnoser',
    action: `classify the signs in ${component}, by rule`,
    observation: `${type}: ${cited(caseFile, evidence)
      .map((item) => `${item.text} [${item.id}]`)
      .join('; ')}`,
  }))
  return { types, steps }
}
