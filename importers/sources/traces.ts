import type { Source, SourceQuery } from '../../activities/tools/sources.js'
import { listed } from '../../activities/tools/tool.js'
import { best } from '../../analysis/collections.js'
import { redactor } from '../../analysis/redaction/redact.js'
import { Jaeger } from '../../connectors/jaeger.js'
import { Tempo } from '../../connectors/tempo.js'
import type { TraceStore } from '../../connectors/trace-store.js'
import type { Config } from '../../schemas/config/config.js'
import type { TimeRange } from '../../schemas/exact-time.js'
import type { SpanRecord, TelemetryRecord } from '../../schemas/telemetry.js'
import {
  type Contents,
  inEnvironment,
  inTurns,
  type Reader,
  recordsIn,
  type Sink,
  serverOptions,
  slicesOf,
} from './reader.js'

const SLICES = 45
const EXAMPLES = 20
const MAX_SPANS = 1_000_000
/** For each service and slice. Tempo takes a request for each trace. */
const TRACES_PER_SLICE = { jaeger: 500, tempo: 40 }

const isSpan = (record: TelemetryRecord): record is SpanRecord => record.signal === 'span'

/** The traces of Jaeger or Tempo, as records. */
export class TraceSource implements Source, Reader {
  readonly title: string
  readonly environment: string | undefined
  private readonly store: TraceStore

  constructor(
    private readonly config: Config,
    private readonly name: 'jaeger' | 'tempo',
  ) {
    this.store = new (name === 'jaeger' ? Jaeger : Tempo)(config.sources[name], serverOptions(config))
    this.title = this.store.title
    this.environment = config.sources[name].environment
  }

  async contents(range: TimeRange): Promise<Contents> {
    return { noun: 'service', names: await this.store.services(range) }
  }

  async trace(traceId: string): Promise<SpanRecord[]> {
    const spans = this.spansIn(await this.store.trace(traceId))
    return spans.map(redactor(this.config)).filter(isSpan)
  }

  async exampleTrace({ entity, fromMs, toMs }: SourceQuery): Promise<string | undefined> {
    const search = { service: entity?.name ?? '', fromMs, toMs, limit: EXAMPLES }
    const failed = await this.store.search({ ...search, failed: true })
    return best(failed.length > 0 ? failed : await this.store.search(search), (each) => each.durationUs)?.traceId
  }

  /** A search needs a service. One that has been seen only below other services is not searched for again. */
  async read(range: TimeRange, sink: Sink): Promise<void> {
    const limit = TRACES_PER_SLICE[this.name]
    const traceIds = new Set<string>()
    const beginsTraces = new Map<string, boolean>()
    const [sampled, leftOut] = [new Set<string>(), [] as string[]]
    let spanCount = 0

    const readSlice = async (service: string, slice: TimeRange): Promise<void> => {
      const found = await this.store.search({ ...slice, service, limit })
      if (found.length >= limit) sampled.add(service)
      for (const { traceId, document } of found) {
        if (traceIds.has(traceId)) continue
        traceIds.add(traceId)
        const spans = this.spansIn(document ?? (await this.store.trace(traceId)))
        const ids = new Set(spans.map(({ spanId }) => spanId))
        for (const { resource, parentSpanId } of spans) {
          beginsTraces.set(resource.service, beginsTraces.get(resource.service) || !ids.has(parentSpanId))
        }
        spanCount += spans.length
        sink.add(spans)
      }
    }

    for (const service of (await this.store.services(range)).sort()) {
      if (beginsTraces.get(service) === false) continue
      if (spanCount >= MAX_SPANS) leftOut.push(service)
      else
        for (const turn of inTurns(slicesOf(range, SLICES)))
          await Promise.all(turn.map((each) => readSlice(service, each)))
    }
    if (sampled.size > 0) {
      sink.degrade(
        `${this.title} has many traces of ${listed([...sampled])}, so only a sample was read, and rates are too low`,
      )
    }
    if (leftOut.length > 0)
      sink.degrade(`${this.title} has too many spans, so those of ${listed(leftOut)} were left out`)
  }

  private spansIn(document: unknown): SpanRecord[] {
    return document ? inEnvironment(recordsIn(document, this.config), this.environment).filter(isSpan) : []
  }
}
