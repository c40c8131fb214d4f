import { SURE } from '../../schemas/diagnosis.js'
import { entry, groupBy } from '../collections.js'
import type { Deviation } from '../deviations/deviation.js'
import type { Scan } from '../deviations/scan.js'
import type { Direction } from '../deviations/shape.js'
import type { Topology } from '../entities/topology.js'
import type { History } from '../history.js'
import { type Role, spreadOf } from '../signals/roles.js'
import { WEIGHTS } from '../weights.js'
import { AVAILABILITY } from './availability.js'
import { CPU } from './cpu.js'
import { DATABASE } from './database.js'
import { discounts } from './discounts.js'
import { DISK } from './disk.js'
import { ERRORS } from './errors.js'
import { LATENCY } from './latency.js'
import { MEMORY } from './memory.js'
import { NETWORK } from './network.js'
import { QUEUE } from './queue.js'
import { RELEASE } from './release.js'
import type { Context, Failure, Finding, Rule } from './rule.js'
import { TRAFFIC } from './traffic.js'

/** Rules that read a message come first, and then the highest rank. */
const RULES = [CPU, MEMORY, DISK, NETWORK, AVAILABILITY, ERRORS, LATENCY, DATABASE, QUEUE, TRAFFIC, RELEASE]
  .flat()
  .sort((a, b) => Number(b.says !== undefined) - Number(a.says !== undefined) || b.rank - a.rank)
const UNUSUAL: Rule = { family: 'unknown', type: 'unusual behaviour', rank: 0.1 }
/** A weaker deviation does not meet a rule's condition. */
const CLEAR_STRENGTH = 0.15

function ruleFor(deviation: Deviation, context: Context): Rule {
  const { signal, direction, sample = '', latest } = deviation
  // The audit's guess, such as an autoscaler at its limit, names the failure only if nothing measured does.
  if (latest.fault) return { ...latest.fault, rank: latest.fault.confidence >= SURE ? 100 : 0.5 }
  const applies = ({ roles, says, when, direction: way = 'up' }: Rule): boolean =>
    way === direction &&
    roles?.includes(signal.role as Role) === true &&
    (says?.test(sample) ?? true) &&
    (when?.(deviation, context) ?? true)
  const named = signal.reason ? RULES.filter(({ reason }) => reason === signal.reason) : []
  const rule = named.find(({ roles }) => !roles) ?? named[0] ?? RULES.find(applies) ?? UNUSUAL
  return signal.reason ? { ...rule, reason: signal.reason } : rule
}

/** What a move shows when nothing is known of it but its role. */
export function plainRuleFor(role: string, direction: Direction): Rule {
  const applies = ({ roles, says, when, direction: way = 'up' }: Rule): boolean =>
    way === direction && !says && !when && roles?.includes(role as Role) === true
  return RULES.find(applies) ?? UNUSUAL
}

/** The families of failure that a move in this role can be a sign of. */
export function familiesShownBy(role: string): Failure['family'][] {
  return RULES.filter(({ roles }) => roles?.includes(role as Role)).map(({ family }) => family)
}

function contextOf(scan: Scan, topology: Topology, history: History): Context {
  const clear = groupBy(
    scan.deviations.filter(
      ({ strength, direction, signal }) =>
        strength >= CLEAR_STRENGTH && (direction === 'up' || signal.harmful === 'down'),
    ),
    ({ signal }) => signal.entity,
  )
  const names = new Map<Deviation, string>()
  return {
    scan,
    topology,
    history,
    moved: (entity, ...roles) => clear.get(entity)?.filter(({ signal }) => roles.includes(signal.role as Role)) ?? [],
    named(deviation) {
      const find = (): string | undefined =>
        (deviation.sample?.match(/(?<![\w/.-])[a-z][\w-]*|(?<=:\/\/)[\w-]+/gi) ?? [])
          .map((word) => topology.directory.known(word))
          .find((id) => id && id !== deviation.signal.entity)
      return entry(names, deviation, () => find() ?? '') || undefined
    },
  }
}

/** Says of each deviation what it shows, whom it is held against, and how much it weighs. */
export function findingsIn(scan: Scan, topology: Topology, history: History): Finding[] {
  const context = contextOf(scan, topology, history)
  const discountOf = discounts(scan, topology)
  return scan.deviations.map((deviation): Finding => {
    const { signal, strength } = deviation
    const rule = ruleFor(deviation, context)
    const { family, type, reason, advice, rank, explainedBy } = rule
    const isAhead = reason === 'disk-full' && deviation.timeLeftMs !== undefined
    const failure: Failure = { family, type: isAhead ? 'disk filling up' : type, reason, advice }
    const roleWeight =
      rule === UNUSUAL
        ? Math.min(WEIGHTS.roles.other, WEIGHTS.roles[signal.role as Role])
        : WEIGHTS.roles[signal.role as Role]
    return {
      deviation,
      entity: rule.blames?.(deviation, context) ?? signal.entity,
      failure,
      rank,
      spreads: spreadOf(signal.role),
      explainableBy: explainedBy,
      isRelayed: rule.isRelayed || signal.fromLog,
      trouble: strength * (rule.weight?.(deviation, context) ?? roleWeight) * discountOf(deviation),
      explained: 0,
    }
  })
}
