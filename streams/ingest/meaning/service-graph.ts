import { resourceOf } from '../../../schemas/resource.js'
import type { DependencyRecord } from '../../../schemas/telemetry.js'
import { type Attributes, textOf } from './attributes.js'

const REQUESTS = /^traces[._]service[._]graph[._]request([._]total)?$/

/** The edge that a point of the service graph's request counter stands for (the Collector's connector, or Tempo's). */
export function serviceGraphEdge(
  name: string,
  labels: Attributes,
  timeUs: number,
  environment: string,
): DependencyRecord | undefined {
  if (!REQUESTS.test(name)) return undefined
  const [service, callee] = [textOf(labels.get('client')), textOf(labels.get('server'))]
  return service && callee
    ? { signal: 'dependency', timeUs, resource: resourceOf({ environment, service }), callee }
    : undefined
}
