import type { PodLogLine } from '../../schemas/cluster-state.js'
import { entry, groupBy } from '../collections.js'
import { ADDRESS_RULES } from '../redaction/secrets.js'
import { addressesOf, serviceAt } from './addresses.js'
import { type Cluster, perWorkload } from './cluster.js'
import { type Fact, fact, quote } from './finding.js'
import { MINUTE, type Service } from './objects.js'
import type { Workload } from './workloads.js'

/** How runtimes and drivers word each kind of failure. The first that matches a line decides. */
const WORDINGS = {
  connections:
    /too many connections|too many clients already|remaining connection slots|max number of clients reached|max_user_connections|max_client_conn/i,
  credentials:
    /Access denied for user|password authentication failed|\bNOAUTH\b|\bWRONGPASS\b|ACCESS_REFUSED|Login failed for user|SaslAuthenticationException|Mongo\w*(Error|Exception):? .{0,40}[Aa]uthenticat/,
  'read-only': /--(super-)?read-only option|READONLY You can't write|in a read-only transaction/,
  rbac: /User \\?"system:serviceaccount:[^"]+" cannot \w+/,
  mesh: /RBAC: access denied|rbac_access_denied/,
  platform: /exec format error/,
  files: /too many open files|\bEMFILE\b/i,
  port: /address (already )?in use|EADDRINUSE|port \d+ (was|is) already in use/i,
  disk: /no space left on device|ENOSPC|disk quota exceeded/i,
  heap: /OutOfMemoryError|heap out of memory|\bMemoryError\b|OutOfMemoryException/,
  certificate: /x509: |certificate (has expired|verify failed)|PKIX path|CERT_HAS_EXPIRED/i,
  permission:
    /permission denied|EACCES|read-only file system|operation not permitted|AccessDeniedException: \/|UnauthorizedAccessException/i,
  setting:
    /(environment|env) var(iable)?s? \S+ .{0,20}(not set|required|missing|empty)|missing required (env|config)|Could not resolve placeholder|KeyError: '[A-Z_]+'|Unknown database|database "[^"]+" does not exist/i,
  dns: /no such host|UnknownHostException|ENOTFOUND|EAI_AGAIN|Name or service not known|failure in name resolution|could not translate host name|host not found in upstream|DNS resolution failed|lookup \S+ on \S+:53|bad address '|can't resolve/i,
  method: /code = Unimplemented|\bUNIMPLEMENTED\b/,
  refused:
    /connection refused|ECONNREFUSED|Communications link failure|UnableToConnect|No (servers|instances) available for|no healthy upstream|no route to host|Can't connect to/i,
  'connect-timeout': /dial tcp \S+ i\/o timeout|connect(ion)? timed out|ConnectTimeout|ETIMEDOUT/i,
  timeout: /DeadlineExceeded|DEADLINE_EXCEEDED|Read timed out|upstream (request timeout|timed out)/,
  config:
    /\[emerg\]|yaml: (line \d+|unmarshal)|(Scanner|Parser)(Exception|Error)|FATAL CONFIG FILE ERROR|(fail(ed|ure)?|unable|error|cannot|could not)( to| while)? (load|pars|read|validat)\w* (the )?config|invalid configuration|unknown (flag|option)|flag provided but not defined|unrecognized (option|arguments)/i,
  error:
    /\b(ERROR|FATAL|SEVERE)\b|"(level|severity)": ?"(error|fatal)"|level=(error|fatal)|^panic: |\w(Exception|Error): /,
}
export type ComplaintKind = keyof typeof WORDINGS
const KINDS = Object.keys(WORDINGS) as ComplaintKind[]
export const UNREACHABLE: ComplaintKind[] = ['dns', 'refused', 'connect-timeout', 'timeout']

/** Lines of one kind about one address. */
export interface Complaint {
  workload: Workload
  kind: ComplaintKind
  host: string
  service?: Service
  /** The latest of the lines. */
  line: string
  count: number
  firstMs: number
  lastMs: number
  /** Those of `count` that a running container wrote in the last two minutes. */
  recent: number
}

const RECENT_MS = 2 * MINUTE
/** A container in back-off is silent for up to five minutes. */
const KEPT_MS = 15 * MINUTE
const NAMED_HOST =
  /(?:lookup|UnknownHostException:|ENOTFOUND|EAI_AGAIN|host name|in upstream|available for(?: service:)?|host=|server (?:on|at)|bad address|can't resolve) ?\\?["']?([a-z0-9][a-z0-9.-]*)/g
const HOST_AND_PORT = /(?<![\w.-])([a-z][a-z0-9.-]*|\d+\.\d+\.\d+\.\d+|<ip>):(\d{2,5})\b/g

/** Redaction hides IP addresses, and then the port may still tell which Service was dialled. */
function serviceOnPort(port: number, workload: Workload, cluster: Cluster): Service | undefined {
  const configured = addressesOf(workload, cluster).filter((address) => address.port === port)
  const offering = cluster
    .all('Service', workload.namespace)
    .filter(({ spec }) => spec.ports.some((each) => each.port === port))
  if (configured.length === 1) return configured[0]?.service
  return offering.length === 1 ? offering[0] : undefined
}

function targetIn(text: string, workload: Workload, cluster: Cluster): Pick<Complaint, 'host' | 'service'> {
  const named = [...text.matchAll(NAMED_HOST)]
  for (const [, host = '', port] of [...named, ...text.matchAll(HOST_AND_PORT)]) {
    if (port === '53') continue
    const { service } =
      host === '<ip>'
        ? { service: serviceOnPort(Number(port), workload, cluster) }
        : serviceAt(cluster, host, workload.namespace)
    if (service || addressesOf(workload, cluster).some((address) => address.host === host)) return { host, service }
  }
  return { host: named[0]?.[1] ?? '' }
}

/** A structured line's error field says more than the rest of it. */
const gistOf = (text: string): string =>
  /"err(?:or)?": ?"((?:[^"\\]|\\.)+)/.exec(text)?.[1]?.replaceAll('\\"', '"') ?? text

function kindOf({ text }: PodLogLine): ComplaintKind | undefined {
  if (/^\s*at |probe failed/.test(text)) return undefined
  return KINDS.find((kind) => WORDINGS[kind].test(text))
}

/** In the order of WORDINGS, which has the most specific first, and then by count. */
export const complaintsOf = perWorkload((workload, cluster): Complaint[] => {
  const complaints = new Map<string, Complaint>()
  for (const line of cluster.logOf(workload)) {
    const { atMs = cluster.nowMs, count, previous, text } = line
    const kind = cluster.ageOf(atMs) < KEPT_MS ? kindOf(line) : undefined
    if (!kind) continue
    const target = targetIn(text, workload, cluster)
    const create = (): Complaint => ({
      workload,
      kind,
      ...target,
      line: '',
      count: 0,
      recent: 0,
      firstMs: atMs,
      lastMs: 0,
    })
    const complaint = entry(complaints, `${kind} ${target.host} ${target.service?.metadata.name}`, create)
    complaint.count += count
    if (!previous && cluster.ageOf(atMs) < RECENT_MS) complaint.recent += count
    complaint.firstMs = Math.min(complaint.firstMs, atMs)
    if (atMs >= complaint.lastMs) Object.assign(complaint, { lastMs: atMs, line: gistOf(text) })
  }
  return [...complaints.values()].sort((a, b) => KINDS.indexOf(a.kind) - KINDS.indexOf(b.kind) || b.count - a.count)
})

/** A complaint still holds if it is recent, or if its workload is not running well. */
const isCurrent = ({ recent, workload }: Complaint): boolean => recent > 0 || workload.ready < workload.desired

export function currentComplaints(workload: Workload, cluster: Cluster): Complaint[] {
  return complaintsOf(workload, cluster).filter(isCurrent)
}

const byService = new WeakMap<Cluster, Map<Service | undefined, Complaint[]>>()

/** What any workload says now, or has said since `sinceMs`, of failing to reach these Services. */
export function complaintsAbout(
  services: Service[],
  cluster: Cluster,
  sinceMs = Number.POSITIVE_INFINITY,
): Complaint[] {
  const all = (): Complaint[] => cluster.workloads.flatMap((workload) => complaintsOf(workload, cluster))
  const index = entry(byService, cluster, () => groupBy(all(), ({ service }) => service))
  return (
    services
      .flatMap((service) => index.get(service) ?? [])
      .filter((complaint) => isCurrent(complaint) || complaint.lastMs > sinceMs)
      // A Service's name resolves whatever its endpoints are, unless it is headless.
      .filter(
        ({ kind, service }) => UNREACHABLE.includes(kind) && (kind !== 'dns' || service?.spec.clusterIP === 'None'),
      )
      .sort((a, b) => b.count - a.count)
  )
}

export function logFact({ workload, line, count }: Pick<Complaint, 'workload' | 'line' | 'count'>): Fact {
  const masked = ADDRESS_RULES.reduce((text, { pattern, replace }) => text.replace(pattern, replace), line)
  return fact(workload.object, 'log', `logged${count > 1 ? `, ${count} times` : ''}: ${quote(masked)}`)
}
