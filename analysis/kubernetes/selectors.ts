import type { ObjectOf } from '../../schemas/cluster-objects.js'
import type { Labels, NodeSelector, Requirement, Selector } from '../../schemas/cluster-pod.js'

export function hasLabels(labels: Labels, wanted: Labels): boolean {
  for (const key in wanted) if (labels[key] !== wanted[key]) return false
  return true
}

function meets(labels: Labels, { key, operator, values }: Requirement): boolean {
  const value = Object.hasOwn(labels, key) ? labels[key] : undefined
  if (value === undefined) return operator === 'NotIn' || operator === 'DoesNotExist'
  if (operator === 'Gt') return Number(value) > Number(values[0])
  if (operator === 'Lt') return Number(value) < Number(values[0])
  return operator === 'Exists' || operator === (values.includes(value) ? 'In' : 'NotIn')
}

export function selects({ matchLabels, matchExpressions }: Selector, labels: Labels): boolean {
  return hasLabels(labels, matchLabels) && matchExpressions.every((requirement) => meets(labels, requirement))
}

export function selectsNode(selector: NodeSelector | undefined, { metadata }: ObjectOf<'Node'>): boolean {
  return (
    selector?.nodeSelectorTerms.some(
      ({ matchExpressions, matchFields }) =>
        matchExpressions.every((requirement) => meets(metadata.labels, requirement)) &&
        matchFields.every((requirement) => meets({ 'metadata.name': metadata.name }, requirement)),
    ) ?? true
  )
}

export function spellLabels(labels: Labels): string {
  return Object.entries(labels)
    .map(([key, value]) => `${key}=${value}`)
    .join(',')
}

export function spellRequirement({ key, operator, values }: Requirement): string {
  return `${key} ${operator}${values.length ? ` (${values.join(', ')})` : ''}`
}

export function spellSelector({ matchLabels, matchExpressions }: Selector): string {
  return [spellLabels(matchLabels), ...matchExpressions.map(spellRequirement)].filter(Boolean).join(',') || 'every pod'
}

export function spellNodeSelector({ nodeSelectorTerms }: NodeSelector): string {
  return nodeSelectorTerms
    .map(({ matchExpressions, matchFields }) =>
      [...matchExpressions, ...matchFields].map(spellRequirement).join(' and '),
    )
    .join(', or ')
}
