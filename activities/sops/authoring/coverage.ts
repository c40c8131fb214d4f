import { unique } from '../../../analysis/collections.js'
import { ROLES } from '../../../analysis/signals/roles.js'
import { Family } from '../../../schemas/diagnosis.js'
import type { Check } from '../../../schemas/sop.js'
import { rolesOf } from '../../tools/check.js'
import type { Probe } from '../../tools/survey.js'
import type { Library } from '../library.js'
import { compileByRule } from '../plan.js'
import { problemsOfSop } from './validate.js'

export interface Gaps {
  /** With no general SOP that serves every component. */
  families: Family[]
  /** The kinds of signal that no step asks about. */
  roles: string[]
  /** Metrics that were seen, but whose meaning is not known, so that no tool can ask about them by role. */
  metrics: string[]
  /** Steps that no tool can answer by rule. */
  steps: string[]
  /** SOPs that can no longer run, and why. */
  broken: string[]
}

/** What the library leaves uncovered, of all that Faultline can measure and of the signals that it has seen. */
export function gapsIn(library: Library, seen: readonly Pick<Probe, 'signal' | 'role'>[]): Gaps {
  const all = [...library.values()].map(({ sop }) => ({ sop, faults: problemsOfSop(sop, library) }))
  const sound = all.filter(({ faults }) => faults.length === 0).map(({ sop }) => sop)
  const checks: Check[] = sound.flatMap((sop) => compileByRule(sop).map(({ check }) => check))
  const general = sound.filter(({ parent, components }) => !parent && !components?.some((name) => name !== '*'))
  const words = checks.flatMap(({ tool, matching = [] }) => (tool === 'signals' ? matching : []))
  const isNamed = (signal: string): boolean => words.some((word) => signal.toLowerCase().includes(word.toLowerCase()))
  const unexplained = seen.filter(({ role, signal }) => role === 'other' && !isNamed(signal))
  return {
    families: Family.options.filter((family) => !general.some((sop) => sop.family === family)),
    roles: Object.keys(ROLES).filter((role) => !checks.some((check) => rolesOf(check).includes(role))),
    metrics: unique(unexplained.map(({ signal }) => signal.replace(/\{.*/s, ''))).sort(),
    steps: sound.flatMap((sop) => {
      const planned = compileByRule(sop).map(({ step }) => step)
      return sop.steps.flatMap(({ ask }, index) =>
        planned.includes(index + 1) ? [] : `${sop.name}, step ${index + 1}: ${ask}`,
      )
    }),
    broken: all.flatMap(({ sop, faults }) => faults.map((fault) => `${sop.name}: ${fault}`)),
  }
}
