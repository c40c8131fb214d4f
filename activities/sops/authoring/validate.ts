import type { Sop } from '../../../schemas/sop.js'
import { FINDING_PLACEHOLDERS, PLACEHOLDER, SUSPECT_PLACEHOLDERS } from '../advice.js'
import { ancestorsOf, type Library } from '../library.js'
import { problemsOfCheck } from '../plan.js'

const placeholdersIn = (advice = ''): string[] => [...advice.matchAll(PLACEHOLDER)].map(([, name = '']) => name)

function problemsOfChecks({ when = [], steps }: Sop): string[] {
  const conditions = when.flatMap((check, index) => {
    const needsWindows = check.tool === 'pods' || check.of === 'node' || check.of === 'neighbours'
    const faults = needsWindows
      ? ['a condition reads only the evidence so far; ask this in a step']
      : problemsOfCheck(check)
    return faults.map((fault) => `condition ${index + 1}: ${fault}`)
  })
  const checks = steps.flatMap(({ check }, index) =>
    (check ? problemsOfCheck(check) : []).map((fault) => `step ${index + 1}: ${fault}`),
  )
  return [...conditions, ...checks]
}

/** What is wrong with an SOP that has the right shape, given the library that it would be part of. */
export function problemsOfSop(sop: Sop, library: Library): string[] {
  const { name, parent, family, components, when, steps, next } = sop
  const unfillable = [...next, ...steps.map((step) => step.ifNormal)]
    .flatMap((advice) => placeholdersIn(advice))
    .find((placeholder) => FINDING_PLACEHOLDERS.includes(placeholder))
  return [
    ...problemsOfChecks(sop),
    steps.length + next.length === 0 && 'it has no steps and no next steps (in Markdown, only list items count)',
    !(parent || family || components?.length || when?.length) &&
      'nothing says when it applies; give it a family, components, a parent or "when" (or use --family or --component)',
    parent && !library.has(parent) && `its parent "${parent}" is not in the library`,
    ancestorsOf(sop, library).includes(name) && 'it is its own ancestor',
    unfillable && `{${unfillable}} is known only in an ifFound`,
  ].filter((fault) => typeof fault === 'string')
}

/** Unknown placeholders stay as written. They may be a command's own braces, or a typing mistake. */
export function unknownPlaceholders({ steps, next }: Sop): string[] {
  return [...next, ...steps.flatMap((step) => [step.ifFound, step.ifNormal])]
    .flatMap((advice) => placeholdersIn(advice))
    .filter((placeholder) => ![...SUSPECT_PLACEHOLDERS, ...FINDING_PLACEHOLDERS].includes(placeholder))
}
