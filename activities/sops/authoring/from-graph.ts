import type { Call } from '../../../analysis/entities/call-graph.js'
import type { Sop } from '../../../schemas/sop.js'
import type { WindowSummary } from '../../../schemas/summary.js'
import { slugOf } from './runbook.js'

interface Kind {
  noun: string
  /** What a client logs when it is in trouble. */
  logged: string[]
  ifSlow(name: string): string
  ifFailing(name: string): string
}

const CONNECTING = ['connection refused', 'connection reset', 'ECONN', 'timeout', 'timed out']

/** Told apart by the product names that OpenTelemetry's db.system and messaging.system use, and by common suffixes. */
const KINDS: (Kind & { names: RegExp })[] = [
  {
    noun: 'cache',
    names: /redis|valkey|memcache|(\b|_)cache(\b|_)/i,
    logged: [...CONNECTING, 'maxmemory', 'evict'],
    ifSlow: (name) => `Read the slow log of ${name}, and look for very large keys and for evictions.`,
    ifFailing: (name) => `Check that ${name} is up, has free memory, and has not just failed over.`,
  },
  {
    noun: 'database',
    names: /postgres|sql|maria|mongo|oracle|cassandra|dynamo|couch|clickhouse|(elastic|open)search|database|db(\b|_)/i,
    logged: [...CONNECTING, 'deadlock', 'too many connections', 'lock wait'],
    ifSlow: (name) => `List the running queries and held locks on ${name}, and stop the one that blocks the rest.`,
    ifFailing: (name) => `Check that ${name} is up, has connections and disk to spare, and has not just failed over.`,
  },
  {
    noun: 'message broker',
    names: /kafka|rabbit|activemq|rocketmq|pulsar|pubsub|(\b|_)(sqs|sns|nats|mq|queue|broker)(\b|_)/i,
    logged: [...CONNECTING, 'rebalanc', 'not leader', 'queue full'],
    ifSlow: (name) => `Check the backlog, the disks and the throttling of producers on ${name}.`,
    ifFailing: (name) => `Check that every broker of ${name} is up, and that no queue is full or without a leader.`,
  },
]

const UNSEEN: Kind = {
  noun: 'dependency',
  logged: [...CONNECTING, 'ENOTFOUND', 'certificate', 'too many requests'],
  ifSlow: (name) => `${name} sends no telemetry, so check its own dashboard or status page, or call its owners.`,
  ifFailing: (name) => `Try one request to ${name} by hand. Check its DNS name, certificate, credentials and quota.`,
}

/** The services that are called in these windows but send no telemetry. */
export function uninstrumentedIn(windows: readonly WindowSummary[]): Set<string> {
  const unseen = new Set(windows.flatMap(({ calls }) => calls.map(({ callee }) => callee)))
  for (const { operations, metrics, logs } of windows) {
    for (const rows of [operations, metrics, logs]) for (const { service } of rows) unseen.delete(service)
  }
  return unseen
}

function sopFor({ caller, callee: to }: Call, { noun, logged, ifSlow, ifFailing }: Kind): Sop {
  const calls = (...roles: string[]) => ({ tool: 'calls', to, roles, direction: 'up' }) as const
  return {
    name: slugOf(`calls-to-${to}`),
    title: `Trouble with the ${noun} ${to}`,
    components: [to, caller],
    when: [calls('duration', 'errors', 'no-answer')],
    steps: [
      { ask: `Do calls to ${to} fail?`, check: calls('errors', 'no-answer'), ifFound: ifFailing(to) },
      { ask: `Are calls to ${to} slower?`, check: calls('duration'), ifFound: ifSlow(to) },
      {
        ask: 'Is a connection pool or a queue filling up?',
        check: { tool: 'signals', roles: ['saturation'], direction: 'up' },
        ifFound: 'Check the limit behind {signal} in {component}, which is filling up.',
      },
      {
        ask: 'Do the logs say why?',
        check: { tool: 'logs', matching: logged, direction: 'up' },
        ifFound: 'Read this line of {component} in full: "{line}"',
      },
      {
        ask: 'Were its callers just changed?',
        check: { tool: 'changes', of: 'callers' },
        ifFound: `See whether the change to {found} altered how ${to} is used: {signal}.`,
      },
    ],
    next: [],
  }
}

/** An SOP for each call to a database, a cache, a broker or something else that sends no telemetry. */
export function draftsFromGraph(calls: readonly Call[], uninstrumented: ReadonlySet<string>): [Call, Sop][] {
  const callers = new Set(calls.map(({ caller }) => caller))
  return calls
    .filter(({ callee }) => !callers.has(callee))
    .flatMap((call): [Call, Sop][] => {
      const kind = KINDS.find(({ names }) => names.test(call.callee)) ?? (uninstrumented.has(call.callee) && UNSEEN)
      return kind ? [[call, sopFor(call, kind)]] : []
    })
}
