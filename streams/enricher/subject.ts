import { storedState } from '../../activities/series.js'
import { Directory } from '../../analysis/entities/directory.js'
import type { ReceivedAlert } from '../../schemas/alert.js'
import { serviceOfPod } from '../../schemas/resource.js'
import { DEFAULT_ENVIRONMENT } from '../../schemas/telemetry.js'
import type { EnvironmentExtent } from '../../store/environments.js'
import type { Store } from '../../store/store.js'
import { ownerByLabels } from '../ingest/meaning/prometheus.js'
import { type Layout, Topology } from './topology.js'

/** The most telling first. With a pod in the labels, the later ones often name the scraper. */
const SERVICE_LABELS = [
  ...['service_name', 'app', 'app_kubernetes_io_name', 'application', 'deployment', 'statefulset', 'daemonset'],
  ...['workload', 'service', 'container', 'component', 'job', 'instance'],
]
const NODE_LABELS = ['node', 'nodename', 'host', 'hostname', 'instance']
const ENVIRONMENT_LABELS = ['deployment_environment_name', 'deployment_environment', 'environment', 'env']
const MAX_NAME_CHARACTERS = 300
const NODE_EXPORTER = /(^|\/)node([-_]?exporter)?$/
/** The topology is read from the windows within a step or two of the alert, and this many before them. */
const TOPOLOGY_WINDOWS = 10
const TOPOLOGY_STEP_MS = 300_000

/** What an alert is about. */
export interface Subject {
  environment: string
  topology: Topology
  /** A service or a node. */
  name?: string
  isNode: boolean
  /** Whether the telemetry shows a component of that name. */
  isKnown: boolean
  /** Itself, and the components whose failure would reach it. */
  needs: Set<string>
}

type Labels = Record<string, string>

/** Names go into queries and messages, and PostgreSQL refuses a NUL. */
function asNames(labels: Labels): Labels {
  const asName = (value: string): string => value.slice(0, MAX_NAME_CHARACTERS).replace(/\p{Cc}/gu, ' ')
  return Object.fromEntries(Object.entries(labels).map(([key, value]) => [key, asName(value)]))
}

/** "shop/cart" and "cart:8080" may both mean cart. */
const spellings = (value = ''): string[] => (value ? [value, value.replace(/^.*\/|:\d+$/g, '')] : [])

function identify(labels: Labels, topology: Topology): Pick<Subject, 'name' | 'isNode' | 'isKnown'> {
  const ofNode = NODE_EXPORTER.test(labels.job ?? '')
  const owner = ownerByLabels(new Map(Object.entries(labels)), ofNode ? 'node_' : '')
  const valuesOf = (keys: string[]): string[] => keys.flatMap((key) => spellings(labels[key]))
  const pods = labels.pod ? [labels.pod, serviceOfPod(labels.pod)] : []
  const names = ofNode ? [] : [...pods, owner?.service ?? '', ...valuesOf(SERVICE_LABELS)]
  const service = names.map((name) => topology.serviceCalled(name, labels.namespace)).find(Boolean)
  if (service) return { name: service, isNode: false, isKnown: true }
  const node = [owner?.node ?? '', ...valuesOf(NODE_LABELS)].find((name) => topology.hasNode(name))
  if (node) return { name: node, isNode: true, isKnown: true }
  return { name: owner?.service || owner?.node, isNode: owner?.service === '', isKnown: false }
}

/** Telemetry that names no environment is the only guess for an alert from one that has sent none. */
function environmentsFor(stated: string | undefined, known: string[]): string[] {
  if (stated) return known.length === 1 && known[0] === DEFAULT_ENVIRONMENT ? known : [stated]
  const rank = (name: string): number => (/^prod/i.test(name) ? 0 : name === DEFAULT_ENVIRONMENT ? 1 : 2)
  return known.toSorted((a, b) => rank(a) - rank(b))
}

/** Tells what alerts are about. It remembers what it reads, so make a new one for each round. */
export class Subjects {
  private readonly topologies = new Map<string, Topology>()

  constructor(
    private readonly store: Store,
    private readonly environments: EnvironmentExtent[],
    private readonly fallbackEnvironment?: string,
  ) {}

  async of({ alert, startsAtMs }: ReceivedAlert): Promise<Subject> {
    const labels = asNames(alert.labels)
    const stated = ENVIRONMENT_LABELS.map((key) => labels[key]).find(Boolean) ?? this.fallbackEnvironment
    const known = this.environments.map(({ environment }) => environment)
    const [likeliest = DEFAULT_ENVIRONMENT, ...others] = environmentsFor(stated, known)
    const within = async (environment: string): Promise<Subject> => {
      const topology = await this.topology(environment, startsAtMs)
      const found = identify(labels, topology)
      return { environment, topology, ...found, needs: found.name ? topology.needsOf(found.name) : new Set() }
    }
    const subjects = [await within(likeliest)] as [Subject, ...Subject[]]
    for (const environment of others) subjects.push(await within(environment))
    return subjects.find(({ isKnown }) => isKnown) ?? subjects[0]
  }

  private async topology(environment: string, atMs: number): Promise<Topology> {
    const step = Math.ceil(atMs / TOPOLOGY_STEP_MS)
    const key = `${step} ${environment}`
    let topology = this.topologies.get(key)
    if (!topology) {
      const { windows } = this.store
      const [fromMs, toMs] = [(step - 1) * TOPOLOGY_STEP_MS, (step + 1) * TOPOLOGY_STEP_MS]
      const hasAny = this.environments.some((known) => known.environment === environment)
      const seen: Layout[] = []
      for await (const { calls, placements, cluster } of hasAny
        ? windows.outlines(environment, fromMs, TOPOLOGY_WINDOWS, toMs)
        : []) {
        seen.push({ calls, placements, cluster })
      }
      topology = new Topology(seen, new Directory((await storedState(this.store, environment))?.directory))
      this.topologies.set(key, topology)
    }
    return topology
  }
}
