import type { ClusterReport } from '../../schemas/cluster-report.js'
import { resourceOf } from '../../schemas/resource.js'
import type { WindowSummary } from '../../schemas/summary.js'
import type { MetricRecord } from '../../schemas/telemetry.js'

const MARKER = 'faultline.kubernetes.objects'

/** A record that belongs to no service. It makes a window where a cluster sends no other telemetry. */
export function clusterMarker(environment: string, atMs: number, objects: number): MetricRecord {
  const origin = { timeUs: atMs * 1000, resource: resourceOf({ environment }) }
  return {
    signal: 'metric',
    ...origin,
    name: MARKER,
    unit: '',
    labels: '',
    kind: 'gauge',
    value: objects,
    observations: null,
  }
}

export const hasMarker = ({ metrics }: WindowSummary): boolean => metrics.some(({ name }) => name === MARKER)

/** The window with the cluster's report in place of its marker, which must not pass for a sign of other telemetry. */
export function withReport(window: WindowSummary, cluster: ClusterReport | undefined): WindowSummary {
  if (!hasMarker(window)) return cluster ? { ...window, cluster } : window
  const metrics = window.metrics.filter(({ name }) => name !== MARKER)
  const placements = window.placements.filter(({ service, instance, node }) => service || instance || node)
  return { ...window, metrics, placements, cluster }
}
