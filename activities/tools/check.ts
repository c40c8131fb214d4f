import { unique } from '../../analysis/collections.js'
import { matchesWildcard } from '../../analysis/wildcard.js'
import { blamed, type Evidence } from '../../schemas/diagnosis.js'
import type { Check } from '../../schemas/sop.js'
import type { Finding, SopCase } from '../../schemas/sop-flow.js'
import type { Probe, Survey } from './survey.js'
import { listed } from './tool.js'

/** A weaker move is no ground for advice, unless it is among the best signs that the suspect has. */
const MIN_STRENGTH = 0.25
const MAX_RESULTS = 2
const CHANGES = ['deploy', 'change', 'rollback']

/** What the tools can read. Without a survey they know only what moved, and not what was normal. */
export interface Telemetry extends Pick<SopCase, 'evidence' | 'calls'> {
  suspect: string
  survey?: Survey
}

export interface Reading extends Pick<Finding, 'outcome' | 'text'> {
  /** Strongest first. */
  facts: Evidence[]
  /** The components or pods that it found in trouble. */
  names: string[]
}

export function describeCheck({ tool, of = 'self', roles, direction, matching, to }: Check, suspect: string): string {
  const filters = [
    of === 'self' ? suspect : `${of} of ${suspect}`,
    to && `to ${to}`,
    roles?.join('|'),
    direction,
    matching?.length && `matching ${matching.map((word) => JSON.stringify(word)).join('|')}`,
  ]
  return `${tool}(${filters.filter(Boolean).join(', ')})`
}

/** None stands for any. */
export const rolesOf = ({ tool, roles = [] }: Check): string[] =>
  tool === 'changes' && roles.length === 0 ? CHANGES : roles

const nothing = (outcome: Reading['outcome'], text: string): Reading => ({ outcome, text, facts: [], names: [] })

function relativesOf({ of = 'self' }: Check, { suspect, calls, survey }: Telemetry): string[] {
  if (of === 'dependencies') return calls.filter(({ caller }) => caller === suspect).map(({ callee }) => callee)
  if (of === 'callers') return calls.filter(({ callee }) => callee === suspect).map(({ caller }) => caller)
  if (of === 'self') return [suspect]
  return (of === 'node' ? survey?.nodes : survey?.neighbours) ?? []
}

function selects(check: Check, suspect: string, relatives: readonly string[], probe: Probe): boolean {
  const { tool, of = 'self', matching = [], to = '*' } = check
  const roles = rolesOf(check)
  if (roles.length > 0 && !roles.includes(probe.role)) return false
  const text = `${probe.signal}\n${probe.sample ?? ''}`.toLowerCase()
  if (matching.length > 0 && !matching.some((word) => text.includes(word.toLowerCase()))) return false
  if (tool !== 'calls') return relatives.includes(blamed(probe)) && (tool !== 'logs' || probe.modality === 'log')
  const { caller, callee } = probe.call ?? {}
  const takesPart = (of !== 'callers' && caller === suspect) || (of !== 'dependencies' && callee === suspect)
  return takesPart && matchesWildcard(to, callee ?? '')
}

const identityOf = (fact: Evidence): string =>
  [fact.call ? '' : blamed(fact), fact.role, fact.direction, fact.signal].join('\n')

function comparePods({ survey }: Telemetry): Reading {
  const { pods = [], troubledPods = [] } = survey ?? {}
  if (pods.length < 2) return nothing('absent', 'fewer than two pods are known')
  if (troubledPods.length >= pods.length) return nothing('normal', `no pod stands out among ${pods.length}`)
  const text = `only ${listed(troubledPods)} of ${pods.length} pods shows the trouble`
  return { outcome: 'found', text, facts: [], names: troubledPods }
}

function noneFound(check: Check, { suspect, survey }: Telemetry, relatives: string[]): Reading {
  if (check.tool !== 'calls' && (check.of ?? 'self') !== 'self') {
    if (relatives.length === 0) return nothing('absent', `no ${check.of} known`)
    return nothing('normal', `no such sign is held against ${listed(relatives)}`)
  }
  if (!survey) return nothing('absent', 'not among the evidence, and there is no stored window to look in')
  if (check.tool === 'changes') return nothing('normal', 'none was reported')
  // That no line holds a word is worth knowing, so long as there are lines.
  const wider = check.tool === 'logs' ? { tool: check.tool } : check
  const count = survey.examined.filter((probe) => selects(wider, suspect, relatives, probe)).length
  if (count === 0) return nothing('absent', 'no such signal')
  return nothing('normal', `no clear move in ${count} signal${count === 1 ? '' : 's'}`)
}

/** Runs one check. It only reads, and gives at most a few results. */
export function runCheck(check: Check, telemetry: Telemetry): Reading {
  const { suspect, evidence, calls, survey } = telemetry
  if (check.tool === 'pods') return comparePods(telemetry)
  const { to } = check
  if (to && !calls.some(({ callee }) => matchesWildcard(to, callee))) {
    const known = relativesOf({ ...check, of: 'dependencies' }, telemetry)
    return nothing('error', `nothing calls "${to}"; ${suspect} calls ${listed(known) || 'nothing'}`)
  }
  const relatives = relativesOf(check, telemetry)
  const strongest = Math.max(0, ...evidence.filter((fact) => blamed(fact) === suspect).map((fact) => fact.strength))
  const bar = Math.min(MIN_STRENGTH, 0.75 * strongest || MIN_STRENGTH)
  const known = new Set(evidence.map(identityOf))
  const facts = [...evidence, ...(survey?.moved ?? []).filter((fact) => !known.has(identityOf(fact)))]
    .filter((fact) => fact.strength >= bar && fact.direction === (check.direction ?? fact.direction))
    .filter((fact) => selects(check, suspect, relatives, fact))
    .sort((a, b) => b.strength - a.strength)
  if (facts.length === 0) return noneFound(check, telemetry, relatives)
  const nameOf = (fact: Evidence): string =>
    (check.tool === 'calls' && [fact.call?.caller, fact.call?.callee].find((end) => end !== suspect)) || blamed(fact)
  const shown = facts.slice(0, MAX_RESULTS)
  const text = shown.map((fact) => (blamed(fact) === suspect ? fact.text : `${blamed(fact)}: ${fact.text}`)).join('; ')
  return { outcome: 'found', text, facts: shown, names: unique(facts.map(nameOf)) }
}
