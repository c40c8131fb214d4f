import type { Term } from '../vocabulary.js'

/** The closed lists from which OpenRCA takes its answers. They are used only to word a finished diagnosis. */
export interface System {
  /** Its folder's name. */
  folder: RegExp
  components: RegExp
  reasonsFor(component: string): Term[]
}

const LOSS = /\b(loss|lost|drop\w*|re?tr?ans\w*)\b/
const SPACE = /\b(space|full|capacity|filesystem|pct|percent)\b/
const WRITE = /\b(writ\w*|w|wkb)\b/

const BANK: Term[] = [
  ['high CPU usage', 'cpu'],
  ['high JVM CPU load', 'cpu', /\bjvm\b/],
  ['high memory usage', 'memory'],
  ['JVM Out of Memory (OOM) Heap', 'memory', /\b(jvm|heap|oom|out of memory)\b/],
  ['network latency', 'network'],
  ['network packet loss', 'network', LOSS],
  ['high disk I/O read usage', 'disk'],
  ['high disk space usage', 'disk', SPACE],
]

const TELECOM: Term[] = [
  ['CPU fault', 'cpu'],
  ['network delay', 'network'],
  ['network loss', 'network', LOSS],
  ['db close', 'availability'],
  ['db connection limit', 'configuration', /\b(connect\w*|sess\w*|pool)\b/],
]

const MARKET_CONTAINER: Term[] = [
  ['container CPU load', 'cpu'],
  ['container memory load', 'memory'],
  ['container network latency', 'network'],
  ['container network packet retransmission', 'network', /\bre?tr?ans/],
  ['container network packet corruption', 'network', /\bcorrupt/],
  ['container packet loss', 'network', LOSS],
  ['container process termination', 'availability'],
  ['container read I/O load', 'disk'],
  ['container write I/O load', 'disk', WRITE],
]

const MARKET_NODE: Term[] = [
  ['node CPU load', 'cpu'],
  ['node CPU spike', 'cpu', /\bspikes?\b/],
  ['node memory consumption', 'memory'],
  ['node disk read I/O consumption', 'disk'],
  ['node disk write I/O consumption', 'disk', WRITE],
  ['node disk space consumption', 'disk', SPACE],
]

export const SYSTEMS: System[] = [
  { folder: /bank/i, components: /^((apache|MG|IG|Mysql|Redis)0[12]|Tomcat0[1-4])$/, reasonsFor: () => BANK },
  { folder: /telecom/i, components: /^(os|docker|db)_0\d\d$/, reasonsFor: () => TELECOM },
  {
    folder: /market|cloudbed/i,
    components: /^(node-[1-6]|(frontend|[a-z]+service)(-[0-2]|2-0)?)$/,
    reasonsFor: (component) => (component.startsWith('node-') ? MARKET_NODE : MARKET_CONTAINER),
  },
]
