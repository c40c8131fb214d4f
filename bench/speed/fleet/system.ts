// A made-up installation, since no recording is large enough. Its traffic is even, so that every row is in use.
import { attributes } from './protobuf.js'

export const SERVICES = 300
export const PODS = 2000
export const OPERATIONS = 30
/** Requests enter at the first tier, and the last one queries a database. */
export const TIER = SERVICES / 3
export const CULPRIT = 250
const NODES = 100
const CALLEES = 3
const NOUNS = 'order cart user invoice product payment review coupon address shipment'.split(' ')

export const serviceName = (service: number): string => `service-${service}`
export const nounOf = (operation: number): string => NOUNS[operation % NOUNS.length] ?? ''
export const methodOf = (operation: number): string =>
  ['GET', 'POST', 'PUT'][Math.floor(operation / NOUNS.length)] ?? ''

/** Each service has routes of its own. */
export const pathOf = (service: number, operation: number): string =>
  `/api/${nounOf(service)}-${nounOf(Math.floor(service / 10))}-${nounOf(Math.floor(service / 100))}/${nounOf(operation)}s`

/** The service of the next tier that an operation calls. Each service calls three, and is called by three. */
export function calleeOf(service: number, operation: number): number {
  return (Math.floor(service / TIER) + 1) * TIER + ((service + 37 * (operation % CALLEES)) % TIER)
}

export interface Pod {
  service: number
  resource: Uint8Array
  startMs: number
  /** The running totals of its counters and histograms. */
  totals: number[]
}

export class System {
  readonly pods: Pod[]
  /** While it is set, the culprit fails two requests in five. */
  isFaulty = false
  private state = 1

  constructor(fromMs: number) {
    this.pods = Array.from({ length: PODS }, (_, place) => this.start(place, fromMs))
  }

  /** A whole number under `limit`, the same in every run. */
  random(limit = 2 ** 32): number {
    this.state = (this.state + 0x9e3779b9) | 0
    let mixed = Math.imul(this.state ^ (this.state >>> 16), 0x21f0aaad)
    mixed = Math.imul(mixed ^ (mixed >>> 15), 0x735a2d97)
    return Math.floor((((mixed ^ (mixed >>> 15)) >>> 0) / 2 ** 32) * limit)
  }

  /** Around 1, and from about a half to twice that. */
  noise(): number {
    return 2 ** ((this.random(1000) + this.random(1000)) / 1000 - 1)
  }

  podOf(service: number): Pod {
    return this.pods[service + SERVICES * this.random(Math.ceil((PODS - service) / SERVICES))] as Pod
  }

  replacePods(count: number, nowMs: number): void {
    for (let replaced = 0; replaced < count; replaced++) {
      const place = this.random(PODS)
      this.pods[place] = this.start(place, nowMs)
    }
  }

  private start(place: number, startMs: number): Pod {
    const service = place % SERVICES
    const name = serviceName(service)
    const letters = 'bcdfghjklmnpqrstvwxz2456789'
    const suffix = Array.from({ length: 5 }, () => letters[this.random(letters.length)]).join('')
    const resource = attributes(1, {
      'service.name': name,
      'service.version': '1.4.2',
      'deployment.environment.name': 'production',
      'k8s.namespace.name': `team-${service % 20}`,
      'k8s.deployment.name': name,
      'k8s.pod.name': `${name}-5d8f7c9b6d-${suffix}`,
      'k8s.pod.uid': Array.from({ length: 4 }, () => this.random().toString(16)).join('-'),
      'k8s.node.name': `node-${this.random(NODES)}`,
      'telemetry.sdk.language': 'java',
    })
    return { service, resource, startMs, totals: [] }
  }
}
