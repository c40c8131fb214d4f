import type { MetricRecord } from '../../schemas/telemetry.js'

const REPLICA = /(?:^|,)(?:prometheus_replica|__replica__)="((?:[^"\\]|\\.)*)"/
const LE = /(?:^|,)le="([^"]*)"/
// A colon marks the result of a recording rule.
const PART = /^([^:]+)_(sum|count|bucket)$/

/** A series' place among those that become one row: the parts of a Prometheus histogram, as each replica scraped them. */
export interface Membership {
  /** The name without the part's suffix, and the labels without `le` and the replica's. */
  family: string
  labels: string
  part: 'sum' | 'count' | 'bucket' | undefined
  le: number
  replica: string
}

function takeLabel(labels: string, pattern: RegExp): [rest: string, value: string] {
  const match = pattern.exec(labels)
  return match ? [labels.replace(match[0], '').replace(/^,/, ''), match[1] ?? ''] : [labels, '']
}

export function membershipOf({ name, labels: all }: Pick<MetricRecord, 'name' | 'labels'>): Membership {
  const [labels, replica] = all.includes('_replica') ? takeLabel(all, REPLICA) : [all, '']
  const [, family = name, part] = PART.exec(name) ?? []
  if (part !== 'bucket') return { family, labels, part: part as Membership['part'], le: 0, replica }
  const [rest, bound] = takeLabel(labels, LE)
  const le = /^\+?inf/i.test(bound) ? Number.POSITIVE_INFINITY : Number.parseFloat(bound)
  if (Number.isNaN(le)) return { family: name, labels, part: undefined, le: 0, replica }
  return { family, labels: rest, part, le, replica }
}

/** A metric's name without the suffix of a histogram's part. */
export const familyOf = (name: string): string => PART.exec(name)?.[1] ?? name

/** False for most series, which then need no `membershipOf`. */
export const mayHaveSiblings = (name: string, labels: string): boolean => PART.test(name) || labels.includes('_replica')
