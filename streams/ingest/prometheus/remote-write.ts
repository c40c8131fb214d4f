import { resourceOf } from '../../../schemas/resource.js'
import type { MetricRecord, TelemetryRecord } from '../../../schemas/telemetry.js'
import { moreThan } from '../../compression/bound.js'
import { UNKNOWN_SERVICE } from '../meaning/attributes.js'
import { labelsBeside, ownerByLabels } from '../meaning/prometheus.js'
import { withServiceGraphEdge } from '../meaning/service-graph.js'
import type { Decoded } from '../otlp/decode.js'
import { Families } from './families.js'
import { readWriteRequest, type TimeSeries } from './write-request.js'

const MAX_LABEL_CHARACTERS = 16_384

export function recordsOf(
  { labels, samples }: TimeSeries,
  name: string,
  kindOfSamples: MetricRecord['kind'],
): TelemetryRecord[] {
  const resource = ownerByLabels(labels, name) ?? resourceOf({ service: UNKNOWN_SERVICE })
  const series = { signal: 'metric', resource, name, unit: '', labels: labelsBeside(resource, labels) } as const
  // The staleness marker is a NaN. Like any other, it leaves a gap.
  return samples
    .filter(({ value, observations }) => Number.isFinite(value + (observations ?? 0)))
    .flatMap(({ timeMs, value, observations, isGaugeHistogram }) => {
      const kind = observations === null ? kindOfSamples : isGaugeHistogram ? 'gauge' : 'cumulative'
      return withServiceGraphEdge({ ...series, timeUs: timeMs * 1000, kind, value, observations }, labels)
    })
}

function faultOf({ labels, samples }: TimeSeries, labelCharacters: number): string | undefined {
  if (!labels.has('__name__')) return 'it has no __name__'
  if (labelCharacters > MAX_LABEL_CHARACTERS) return `its labels have over ${MAX_LABEL_CHARACTERS} characters`
  const hasTimes = samples.every(({ timeMs }) => timeMs > 0 && Number.isSafeInteger(timeMs * 1000))
  return hasTimes ? undefined : 'a sample has no time in milliseconds'
}

/** Turns the requests of Prometheus remote write into records. Each sample's labels count towards `maxBytes`. */
export function remoteWriteDecoder(maxBytes: number): (bytes: Uint8Array) => Decoded {
  const families = new Families()
  return (bytes) => {
    const request = readWriteRequest(bytes)
    families.learn(request)
    const decoded: Decoded = { records: [], rejected: [] }
    let expandedBytes = 0
    for (const [index, series] of request.series.entries()) {
      const labelCharacters = [...series.labels].reduce((sum, [name, value]) => sum + name.length + value.length, 0)
      const fault = faultOf(series, labelCharacters)
      if (fault) decoded.rejected.push(`series ${index + 1}: ${fault}`)
      const name = series.labels.get('__name__') ?? ''
      const kind = families.kindOf(name)
      if (fault || !kind) continue
      expandedBytes += labelCharacters * series.samples.length
      if (expandedBytes > maxBytes) throw moreThan(maxBytes)
      for (const record of recordsOf(series, name, kind)) decoded.records.push(record)
    }
    decoded.records.sort((a, b) => a.timeUs - b.timeUs)
    return decoded
  }
}
