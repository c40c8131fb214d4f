import { z } from 'zod'
import { avroCodec, Bytes, schemaFileOf } from './avro.js'
import { columnCodec } from './columns.js'
import { diagnosisVersions, enrichedAlertVersions } from './public-versions.js'
import { resourceOf } from './resource.js'
import { summaryCodec, upgradeSummary, WindowSummary } from './summary.js'
import {
  DependencyRecord,
  EventRecord,
  LogRecord,
  MetricRecord,
  Resource,
  type SpanRecord,
  SpanSite,
  type TelemetryRecord,
} from './telemetry.js'

/** On every message of Faultline's Avro topics: the name and version of its schema. */
export const FORMAT_HEADER = 'faultline-format'
/** On an empty message of an OTLP topic: all telemetry before this time (ms since the epoch) has been sent. */
export const CLOCK_HEADER = 'faultline-clock'
/** The latest time that a Date holds. As a clock, it marks the end of the input. */
export const END_OF_INPUT_MS = 8_640_000_000_000_000

/** A place in a partition of an OTLP topic. */
export const SourcePosition = z.object({
  topic: z.string(),
  partition: z.int(),
  /** When the partition was first read. It tells a topic from an earlier one of the same name. */
  epochMs: z.int(),
  offset: z.int(),
})
export type SourcePosition = z.infer<typeof SourcePosition>

/** The redacted records of one OTLP message, other than spans, that belong to one partition of the records topic. */
export const RoutedRecords = z.object({
  source: SourcePosition,
  /** Counts from 0 where they needed several messages. */
  part: z.int(),
  logs: z.array(LogRecord),
  metrics: z.array(MetricRecord),
  events: z.array(EventRecord),
  dependencies: z.array(DependencyRecord),
  /** The senders of records, spans too, that were set aside for being dated up to `offsetMs` into the future. */
  future: z.array(z.object({ resource: Resource, records: z.int(), offsetMs: z.int() })),
})
export type RoutedRecords = z.infer<typeof RoutedRecords>

export function recordsIn({
  logs,
  metrics,
  events,
  dependencies,
}: RoutedRecords): Exclude<TelemetryRecord, SpanRecord>[] {
  return [...logs, ...metrics, ...events, ...dependencies]
}

/** Only in version 1 does a site have a resource. */
const RoutedSite = SpanSite.extend({ resource: Resource.optional() })

/** The redacted spans of a batch of OTLP messages, which begins at `source`, for one partition of the records topic. */
export const RoutedSpans = z.object({
  source: SourcePosition,
  sites: z.array(RoutedSite),
  resources: z.array(Resource),
  traceNames: z.array(z.string()),
  /** Those of a SpanTable. */
  rows: Bytes,
  /** For each row, the place of its resource as a 32-bit integer. Empty: it is at the place of its site. */
  senders: Bytes,
})
export type RoutedSpans = z.infer<typeof RoutedSpans>

/** How far a source has come in event time, once everything through its offset has been routed. */
export const ClockMark = z.object({
  source: SourcePosition,
  /** 0 before its first record. */
  clockMs: z.int(),
  /** The wall time at which the clock got there. */
  reachedAtMs: z.int(),
  /** The latest of the senders' own marks; 0 for none. */
  promisedMs: z.int(),
  /** The wall time at which it was found silent with nothing left to read; null while it is active. */
  idleAtMs: z.int().nullable(),
  /** The wall time through which its messages have been read; 0 if that is not known. */
  readThroughMs: z.int(),
})
export type ClockMark = z.infer<typeof ClockMark>

const ClockMarks = z.object({ marks: z.array(ClockMark) })

/** One records partition's whole share of a window, in `parts` messages. A second copy replaces the first. */
export const PartialSummary = z.object({ partition: z.int(), part: z.int(), parts: z.int(), summary: WindowSummary })
export type PartialSummary = z.infer<typeof PartialSummary>

/** A records partition has sent its share of every window that ends at or before `closedThroughMs`. */
export const SummaryProgress = z.object({ partition: z.int(), closedThroughMs: z.int() })
export type SummaryProgress = z.infer<typeof SummaryProgress>

function upgradeRecords(routed: RoutedRecords): RoutedRecords {
  for (const record of recordsIn(routed)) record.resource = resourceOf(record.resource)
  return routed
}

const upgradeSpans = (routed: RoutedSpans): RoutedSpans => ({
  ...routed,
  resources: routed.sites.map(({ resource = {} }) => resourceOf(resource)),
})

export const topicCodecs = {
  records: columnCodec('RoutedRecords', 2, RoutedRecords, { earlier: { 1: upgradeRecords }, shared: [Resource] }),
  spans: columnCodec('RoutedSpans', 2, RoutedSpans, { earlier: { 1: upgradeSpans }, shared: [Resource, RoutedSite] }),
  marks: avroCodec('ClockMarks', 2, ClockMarks, { 1: (marks) => marks }),
  partial: columnCodec('PartialSummary', 2, PartialSummary, {
    earlier: {
      1: (partial) => ({ ...partial, summary: upgradeSummary(partial.summary) }),
    },
    deflate: true,
  }),
  progress: avroCodec('SummaryProgress', 1, SummaryProgress),
  diagnosis: diagnosisVersions[1],
  enrichedAlert: enrichedAlertVersions[1],
}

/** The name and text of the file in schemas/avro/ for each format that is written. Earlier formats' files never change. */
export function publishedSchemas(): [name: string, text: string][] {
  return [...Object.values(topicCodecs), summaryCodec, diagnosisVersions[2], enrichedAlertVersions[2]].map(
    ({ format, avroSchema }) => [schemaFileOf(format), `${JSON.stringify(avroSchema, null, 2)}\n`],
  )
}

// What each consumer keeps, as JSON, in the metadata of its committed offsets.
const version = z.literal(1)
export const RouterCheckpoint = z.object({
  version,
  epochMs: z.int(),
  clockMs: z.int(),
  claimedMs: z.int(),
  promisedMs: z.int(),
  reachedAtMs: z.int(),
})
export const SummarizerCheckpoint = z.object({ version, closedThroughMs: z.int(), readThrough: z.int() })
export const SentinelCheckpoint = z.object({
  version,
  closedThroughMs: z.int(),
  warmingUntilMs: z.int(),
  readThrough: z.int().optional(),
})
