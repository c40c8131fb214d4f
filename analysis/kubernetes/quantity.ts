import type { PodSpec } from '../../schemas/cluster-pod.js'
import { sumOf } from '../collections.js'

const DECIMAL: Record<string, number> = { n: -9, u: -6, m: -3, k: 3, M: 6, G: 9, T: 12, P: 15, E: 18 }

/** A Kubernetes quantity, such as "250m" or "1.5Gi", in cores, bytes or pieces. */
export function quantity(text = '0'): number {
  const [, digits, prefix = '', binary] = /^([+-]?[\d.]+(?:[eE][+-]?\d+)?)([numkKMGTPE]?)(i?)$/.exec(text) ?? []
  if (binary) return Number(digits) * 1024 ** ('KMGTPE'.indexOf(prefix) + 1)
  const power = DECIMAL[prefix] ?? 0
  return power < 0 ? Number(digits) / 10 ** -power : Number(digits) * 10 ** power
}

export function spellQuantity(resource: string, amount: number): string {
  if (resource.endsWith('cpu')) return Number.isInteger(amount) ? `${amount}` : `${Math.round(amount * 1000)}m`
  if (!/memory|storage|hugepages/.test(resource)) return `${amount}`
  return amount >= 2 ** 30 ? `${+(amount / 2 ** 30).toFixed(1)}Gi` : `${Math.round(amount / 2 ** 20)}Mi`
}

/** What the scheduler and a quota charge for a pod. A request that is not set equals the limit. */
export function podAmount(spec: PodSpec, resource: string, side: 'requests' | 'limits' = 'requests'): number {
  const amount = ({ resources }: PodSpec['containers'][number]): number =>
    quantity(resources[side][resource] ?? resources.limits[resource])
  const sidecars = spec.initContainers.filter(({ restartPolicy }) => restartPolicy === 'Always')
  return Math.max(sumOf([...spec.containers, ...sidecars], amount), ...spec.initContainers.map(amount))
}
