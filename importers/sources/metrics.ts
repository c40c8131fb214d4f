import { catalogueOf } from '../../activities/series.js'
import type { Source, SourceQuery } from '../../activities/tools/sources.js'
import { listed } from '../../activities/tools/tool.js'
import { groupBy, sumOf } from '../../analysis/collections.js'
import { redactor } from '../../analysis/redaction/redact.js'
import { SourceError } from '../../connectors/http.js'
import { Prometheus, type PrometheusSeries } from '../../connectors/prometheus.js'
import { equals, escapeRegex, matches } from '../../connectors/selector.js'
import type { Config } from '../../schemas/config/config.js'
import type { TimeRange } from '../../schemas/exact-time.js'
import type { WindowSummary } from '../../schemas/summary.js'
import type { TelemetryRecord } from '../../schemas/telemetry.js'
import { Families } from '../../streams/ingest/prometheus/families.js'
import { recordsOf } from '../../streams/ingest/prometheus/remote-write.js'
import type { MetricType, TimeSeries } from '../../streams/ingest/prometheus/write-request.js'
import { Summarizer } from '../../streams/summarizer/summarizer.js'
import { type Contents, inEnvironment, inTurns, type Reader, type Sink, serverOptions } from './reader.js'

const PART = /_(sum|count|bucket)$/
/** A longer range is read in steps, and not sample by sample. */
const MAX_RAW_MS = 4 * 3_600_000
const STEPS = 240
/** For one call of a tool. */
const MAX_ENTITY_SAMPLES = 200_000
const MAX_ENTITY_METRICS = 120
const ENTITY_WINDOW_MS = 30_000
/** The labels that may name a workload. Its pods are found by their names. */
const WORKLOAD_LABELS = ['service_name', 'app', 'service', 'job', 'deployment', 'destination_workload']

export interface MetricQuery extends TimeRange {
  matchers: readonly string[]
  names: readonly string[]
  stepMs?: number
}

function timeSeriesOf({ metric, values, histograms }: PrometheusSeries): TimeSeries {
  const at = (seconds: number): number => Math.round(seconds * 1000)
  return {
    labels: new Map(Object.entries(metric)),
    samples: [
      ...values.map(([time, value]) => ({ timeMs: at(time), value: Number(value), observations: null })),
      ...histograms.map(([time, { sum, count }]) => ({ timeMs: at(time), value: +sum, observations: +count })),
    ],
  }
}

/** Redacted windows. The records may be in any order. */
export function summarize(records: TelemetryRecord[], windowMs: number, config: Config): WindowSummary[] {
  const summarizer = new Summarizer({ windowMs, limits: config.limits })
  const redact = redactor(config)
  const byWindow = groupBy(records, ({ timeUs }) => Math.floor(timeUs / 1000 / windowMs))
  return [...byWindow]
    .sort(([a], [b]) => a - b)
    .flatMap(([index, own]) => {
      for (const record of own.sort((a, b) => a.timeUs - b.timeUs)) summarizer.add(redact(record))
      return summarizer.closeThrough((index + 1) * windowMs)
    })
    .concat(summarizer.closeThrough(Number.POSITIVE_INFINITY))
}

/** Prometheus's series, as the records that remote write would have given. */
export class MetricSource implements Source, Reader {
  readonly title: string
  readonly environment: string | undefined
  private readonly prometheus: Prometheus
  private readonly families = new Families()
  private hasTypes = false

  constructor(
    private readonly config: Config,
    signal?: AbortSignal,
  ) {
    this.prometheus = new Prometheus(config.sources.prometheus, serverOptions(config, signal))
    this.title = this.prometheus.title
    this.environment = config.sources.prometheus.environment
  }

  /** The metrics worth reading: the catalogue's, those whose names suggest a meaning, buckets, and last the others. */
  async names(matchers: readonly string[], range: TimeRange, { withOthers = true } = {}): Promise<string[]> {
    const catalogue = catalogueOf(this.config)
    const all = await this.prometheus.names(matchers, range)
    await this.learnTypes(all)
    const rankOf = (name: string): number => {
      const { role, guessed } = catalogue.meaningOf(name, '', '')
      if (catalogue.ignores(name) || (guessed && role === 'ignore')) return -1
      return guessed && role === 'other' ? 3 : name.endsWith('_bucket') ? 2 : Number(guessed)
    }
    const byRank = groupBy(all.sort(), rankOf)
    return [0, 1, 2, ...(withOthers ? [3] : [])].flatMap((rank) => byRank.get(rank) ?? [])
  }

  /** Reads metric after metric until there are `maxSamples`. Gives the names that were left out. */
  async readNames(query: MetricQuery, maxSamples: number, sink: Sink): Promise<string[]> {
    const leftOut: string[] = []
    let samples = 0
    // A histogram's sum is no use without its count.
    const families = groupBy(query.names, (name) => (name.endsWith('_bucket') ? name : name.replace(PART, '')))
    for (const turn of inTurns([...families.values()])) {
      const answers = await Promise.all(
        turn.map((names) => (samples < maxSamples ? this.fetch(names, query, sink) : undefined)),
      )
      for (const [index, series] of answers.entries()) {
        const count = sumOf(series ?? [], (each) => each.samples.length)
        if (!series || samples + count > maxSamples) leftOut.push(...(turn[index] ?? []))
        else for (const each of series) sink.add(this.recordsOf(each))
        // One large metric does not keep out the small ones after it.
        samples += samples + count > maxSamples ? count / 10 : count
      }
    }
    return leftOut
  }

  async read(range: TimeRange, sink: Sink): Promise<void> {
    const names = await this.names([], range)
    const query = { ...range, matchers: [], names, stepMs: stepFor(range) }
    const leftOut = await this.readNames(query, this.config.sources.prometheus.maxSamples, sink)
    if (leftOut.length === 0) return
    sink.degrade(
      `${this.title} has too many samples, so ${listed(leftOut)} were left out; ` +
        'narrow them with --namespace or sources.prometheus.labels, or raise sources.prometheus.maxSamples',
    )
  }

  async contents(range: TimeRange): Promise<Contents> {
    return { noun: 'metric', names: await this.prometheus.names([], range) }
  }

  async metrics(query: SourceQuery): Promise<WindowSummary[]> {
    const records: TelemetryRecord[][] = []
    const sink = { add: (some: TelemetryRecord[]) => void records.push(some), degrade: query.degrade }
    const stepMs = stepFor(query)
    const read = new Set<string>()
    for (const turn of inTurns(matchersFor(query))) {
      const found = await Promise.all(turn.map((matchers) => this.names(matchers, query)))
      for (const [index, matchers] of turn.entries()) {
        const names = (found[index] ?? []).filter((name) => !read.has(name))
        const wanted = names.filter((name) => query.words.every((word) => name.toLowerCase().includes(word)))
        const chosen = (wanted.length > 0 ? wanted : names).slice(0, Math.max(0, MAX_ENTITY_METRICS - read.size))
        for (const name of chosen) read.add(name)
        const leftOut = await this.readNames({ ...query, matchers, names: chosen, stepMs }, MAX_ENTITY_SAMPLES, sink)
        if (leftOut.length > 0) query.degrade(`${this.title} has too many samples of ${listed(leftOut)}`)
      }
    }
    return summarize(inEnvironment(records.flat(), query.environment), stepMs ?? ENTITY_WINDOW_MS, this.config)
  }

  /** Undefined if the answer would be too large. */
  private async fetch(names: string[], query: MetricQuery, sink: Sink): Promise<TimeSeries[] | undefined> {
    const [first = '', second] = names
    const name = second ? matches('__name__', names.map(escapeRegex).join('|')) : equals('__name__', first)
    try {
      const { series, warnings } = await this.prometheus.samples([name, ...query.matchers], query, query.stepMs)
      if (warnings.length > 0) sink.degrade(`${this.title} warned that its answer may be partial`)
      return series.map(timeSeriesOf)
    } catch (error) {
      if (error instanceof SourceError && error.isOfQuery) return undefined
      throw error
    }
  }

  private recordsOf(series: TimeSeries): TelemetryRecord[] {
    const name = series.labels.get('__name__') ?? ''
    const kind = name && this.families.kindOf(name)
    return kind ? inEnvironment(recordsOf(series, name, kind), this.environment) : []
  }

  private async learnTypes(names: readonly string[]): Promise<void> {
    const types = this.hasTypes ? [] : await this.prometheus.types()
    this.hasTypes = true
    this.families.learn({
      metadata: [...types].map(([family, type]) => ({ family, type: type as MetricType })),
      series: names.map((name) => ({ labels: new Map([['__name__', name]]), samples: [] })),
    })
  }
}

function stepFor({ fromMs, toMs }: TimeRange): number | undefined {
  return toMs - fromMs > MAX_RAW_MS ? 60_000 * Math.min(5, Math.ceil((toMs - fromMs) / STEPS / 60_000)) : undefined
}

/** The ways in which Prometheus may label an entity's series. A selector cannot say "or". */
function matchersFor({ entity }: SourceQuery): string[][] {
  if (!entity) return []
  const name = escapeRegex(entity.name)
  if (entity.kind === 'node') {
    const ofNodes = matches('__name__', '(node|kube_node|machine)_.*')
    return [equals('node', entity.name), matches('instance', `${name}(:[0-9]+)?`)].map((each) => [each, ofNodes])
  }
  const near = entity.namespace ? [matches('namespace', `${escapeRegex(entity.namespace)}|`)] : []
  const ways = [matches('pod', `${name}-.+`), ...WORKLOAD_LABELS.map((label) => matches(label, `(.+/)?${name}`))]
  return ways.map((way) => [way, ...near])
}
