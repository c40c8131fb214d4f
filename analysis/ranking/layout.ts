import { entry } from '../collections.js'
import type { Outline } from '../series/outline.js'
import type { Suspect } from './suspect.js'

/** Which pods each service had during the range, and the nodes that they ran on. */
export class Layout {
  /** By service, then by pod. A node that is not known is ''. */
  private readonly nodes = new Map<string, Map<string, string>>()

  constructor(windows: readonly Outline[], fromMs: number) {
    for (const { placements } of windows.filter(({ endMs }) => endMs > fromMs)) {
      for (const { service, instance, node } of placements.filter((row) => row.service !== '')) {
        const pods = entry(this.nodes, service, () => new Map<string, string>())
        pods.set(instance, node || (pods.get(instance) ?? ''))
      }
    }
  }

  nodeOf(service: string, pod: string): string {
    return this.nodes.get(service)?.get(pod) ?? ''
  }

  /** The services on each node. */
  tenants(): Map<string, Set<string>> {
    const tenants = new Map<string, Set<string>>()
    for (const [service, pods] of this.nodes) {
      for (const node of pods.values()) if (node) entry(tenants, node, () => new Set<string>()).add(service)
    }
    return tenants
  }

  /** The pods in which the suspect's main signs show. All of them, where its signs do not tell pods apart. */
  troubledPods({ name, signs }: Suspect): string[] {
    const all = [...(this.nodes.get(name)?.keys() ?? [])]
    const worst = Math.max(...signs.map((sign) => sign.trouble))
    const troubled = new Set<string>()
    for (const { deviation } of signs.filter(
      (sign) => sign.trouble >= worst / 2 && sign.deviation.signal.owner === name,
    )) {
      const { stretch, isDisturbed } = deviation
      // A pod's votes for and against, so that one stray window does not condemn it.
      const votes = new Map<string, number>()
      for (const { instance, value } of stretch.flatMap((reading) => reading.pods ?? [])) {
        votes.set(instance, (votes.get(instance) ?? 0) + (isDisturbed(value) ? 1 : -1))
      }
      for (const [pod, balance] of votes) if (pod && balance > 0) troubled.add(pod)
    }
    return troubled.size > 0 ? [...troubled] : all
  }
}
