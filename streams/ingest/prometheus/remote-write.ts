import { resourceOf } from '../../../schemas/resource.js'
import type { MetricRecord, TelemetryRecord } from '../../../schemas/telemetry.js'
import { moreThan } from '../../compression/bound.js'
import { UNKNOWN_SERVICE } from '../meaning/attributes.js'
import { labelsBeside, ownerByLabels } from '../meaning/prometheus.js'
import { serviceGraphEdge } from '../meaning/service-graph.js'
import type { Decoded } from '../otlp/decode.js'
import { Families, type SeriesMeaning } from './families.js'
import { readWriteRequest, type Sample, type TimeSeries } from './write-request.js'

const MAX_LABEL_CHARACTERS = 16_384
/** Tells the two halves of a classic histogram apart. */
const PART_LABEL = '__part__'

type Used = Exclude<SeriesMeaning, { part: 'unused' }>

/**
 * Prometheus often sends a histogram's _sum and _count in different requests, and holding one back would acknowledge
 * what Kafka does not have. So each is a series of the histogram with the other figure zero, and they add up to it.
 */
function readingOf(meaning: Used, sample: Sample): Pick<MetricRecord, 'kind' | 'value' | 'observations'> {
  const { value, observations } = sample
  if (observations !== null) return { kind: sample.isGaugeHistogram ? 'gauge' : 'cumulative', value, observations }
  if (meaning.part === 'whole') return { kind: meaning.kind, value, observations }
  const half = meaning.part === 'sum' ? { value, observations: 0 } : { value: 0, observations: value }
  return { kind: 'cumulative', ...half }
}

function recordsOf({ labels, samples }: TimeSeries, meaning: Used): TelemetryRecord[] {
  const { name, part } = meaning
  const resource = ownerByLabels(labels, name) ?? resourceOf({ service: UNKNOWN_SERVICE })
  const spelled = labelsBeside(resource, part === 'whole' ? labels : new Map([...labels, [PART_LABEL, part]]))
  // The staleness marker is a NaN. Like any other, it leaves a gap.
  return samples
    .filter(({ value, observations }) => Number.isFinite(value + (observations ?? 0)))
    .map((sample) => {
      const timeUs = sample.timeMs * 1000
      const series = { signal: 'metric', timeUs, resource, name, unit: '', labels: spelled } as const
      return (
        serviceGraphEdge(name, labels, timeUs, resource.environment) ?? { ...series, ...readingOf(meaning, sample) }
      )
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
      const meaning = families.meaningOf(series.labels.get('__name__') ?? '')
      if (fault || meaning.part === 'unused') continue
      expandedBytes += labelCharacters * series.samples.length
      if (expandedBytes > maxBytes) throw moreThan(maxBytes)
      for (const record of recordsOf(series, meaning)) decoded.records.push(record)
    }
    decoded.records.sort((a, b) => a.timeUs - b.timeUs)
    return decoded
  }
}
