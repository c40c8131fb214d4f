import { resourceOf } from '../../../schemas/resource.js'
import type { DependencyRecord, MetricRecord } from '../../../schemas/telemetry.js'
import { type Attributes, textOf } from './attributes.js'

const REQUESTS = /^traces[._]service[._]graph[._]request([._]total)?$/

/** The point, and the edge that it stands for if it counts a service graph's requests (the Collector's, or Tempo's). */
export function withServiceGraphEdge(point: MetricRecord, labels: Attributes): (MetricRecord | DependencyRecord)[] {
  if (!REQUESTS.test(point.name)) return [point]
  const [service, callee] = [textOf(labels.get('client')), textOf(labels.get('server'))]
  if (!service || !callee) return [point]
  const { environment, cluster } = point.resource
  return [
    point,
    { signal: 'dependency', timeUs: point.timeUs, resource: resourceOf({ environment, cluster, service }), callee },
  ]
}
