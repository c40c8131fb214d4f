import { ROLES as SIGNAL_ROLES } from '../../analysis/signals/roles.js'
import type { Check, Sop } from '../../schemas/sop.js'
import type { Plan } from '../../schemas/sop-flow.js'
import { checkFor } from './question-topics.js'

/** No signal has the role `path-duration` any more, but stored SOPs may name it. */
export const ROLES = [...Object.keys(SIGNAL_ROLES), 'path-duration']

/** What is wrong with a check that has the right shape. */
export function problemsOfCheck({ tool, of = 'self', roles = [], direction, matching, to }: Check): string[] {
  const unknown = roles.filter((role) => !ROLES.includes(role))
  const isFiltered = of !== 'self' || roles.length > 0 || direction || matching?.length
  return [
    unknown.length > 0 && `unknown role "${unknown[0]}"; the roles are ${ROLES.join(', ')}`,
    to && tool !== 'calls' && 'only the calls tool takes "to"',
    tool === 'calls' && (of === 'node' || of === 'neighbours') && 'calls are of self, dependencies or callers',
    tool === 'pods' && isFiltered && 'the pods tool takes nothing else',
  ].filter((fault) => typeof fault === 'string')
}

/** A step that has no check, and whose words name none, is left for a person. */
export function compileByRule({ steps }: Sop): Plan {
  return steps.flatMap(({ ask, check = checkFor(ask) }, index) => (check ? [{ step: index + 1, check }] : []))
}
