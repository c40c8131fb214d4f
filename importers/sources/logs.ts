import type { LogQuery, Source, SourceLine, SourceQuery } from '../../activities/tools/sources.js'
import { sumOf } from '../../analysis/collections.js'
import { redactor } from '../../analysis/redaction/redact.js'
import { type LineQuery, Loki, type LokiStream, MAX_PAGE_LINES, nanoseconds } from '../../connectors/loki.js'
import { equals, escapeRegex, matches } from '../../connectors/selector.js'
import type { Config } from '../../schemas/config/config.js'
import { EnvironmentError } from '../../schemas/errors.js'
import type { TimeRange } from '../../schemas/exact-time.js'
import type { TelemetryRecord } from '../../schemas/telemetry.js'
import { lineOf } from './line.js'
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

const SERVICE_LABELS = ['service_name', 'app', 'app_kubernetes_io_name', 'service', 'container', 'job']
const POD_LABELS = ['pod', 'k8s_pod_name']
const NODE_LABELS = ['node', 'node_name', 'k8s_node_name', 'host', 'hostname']
const NAMESPACE_LABELS = ['namespace', 'k8s_namespace_name']
const TROUBLE = 'error|warn|fatal|panic|exception|fail|refused|timeout|timed out'
const SLICES = 40

const countIn = (streams: readonly LokiStream[]): number => sumOf(streams, ({ values }) => values.length)
const nanosecondsOf = ({ fromMs, toMs }: TimeRange): Pick<LineQuery, 'fromNs' | 'toNs'> => ({
  fromNs: nanoseconds(fromMs),
  toNs: nanoseconds(toMs),
})

/** Loki's lines, as records. */
export class LogSource implements Source, Reader {
  readonly title: string
  readonly environment: string | undefined
  private readonly loki: Loki

  constructor(private readonly config: Config) {
    this.loki = new Loki(config.sources.loki, serverOptions(config))
    this.title = this.loki.title
    this.environment = config.sources.loki.environment
  }

  async contents(range: TimeRange): Promise<Contents> {
    return { noun: 'label', names: await this.loki.labels(range) }
  }

  async lines(query: LogQuery): Promise<SourceLine[]> {
    const { words, limit, entity } = query
    const redact = redactor(this.config)
    for (const matchers of await this.selectorsFor(query, entity)) {
      const wanted = { matchers, patterns: words.map(escapeRegex), ...nanosecondsOf(query) }
      const streams = await this.loki.lines({ ...wanted, limit, direction: 'backward' })
      // The words are looked for again after redaction, or a search could confirm a secret.
      const lines = this.recordsOf(streams).flatMap((record) => lineOf(redact(record), words))
      if (lines.length > 0) return lines.sort((a, b) => a.timeUs - b.timeUs)
    }
    return []
  }

  async read(range: TimeRange, sink: Sink): Promise<void> {
    const [matchers] = await this.selectorsFor(range)
    if (!matchers) return
    const { maxLines } = this.config.sources.loki
    const all = await this.readAll(matchers, range)
    if (all) return sink.add(this.recordsOf(all))
    // Each slice has its own limit, so that the range's start cannot use up the lines of its end.
    const slices = slicesOf(range, SLICES)
    const limit = Math.min(MAX_PAGE_LINES, Math.ceil(maxLines / slices.length))
    const query = { matchers, patterns: [TROUBLE], limit, direction: 'forward' } as const
    for (const turn of inTurns(slices)) {
      const pages = await Promise.all(turn.map((slice) => this.loki.lines({ ...query, ...nanosecondsOf(slice) })))
      sink.add(this.recordsOf(pages.flat()))
    }
    sink.degrade(
      `${this.title} has over ${maxLines} lines in this range, so only a sample of its errors and warnings was read`,
    )
  }

  /** Undefined as soon as the lines so far show that there are too many. */
  private async readAll(matchers: string[], range: TimeRange): Promise<LokiStream[] | undefined> {
    const { maxLines } = this.config.sources.loki
    const { fromNs: startNs, toNs } = nanosecondsOf(range)
    const all: LokiStream[] = []
    for (let fromNs = startNs; ; ) {
      const page = await this.loki.lines({
        matchers,
        patterns: [],
        fromNs,
        toNs,
        limit: MAX_PAGE_LINES,
        direction: 'forward',
      })
      if (countIn(page) < MAX_PAGE_LINES) return countIn(all) + countIn(page) > maxLines ? undefined : all.concat(page)
      const times = page.flatMap(({ values }) => values.map(([time]) => BigInt(time)))
      const lastNs = times.sort((a, b) => Number(b - a))[0] ?? fromNs
      // The page may end among lines of one time, so the next begins with all of those.
      const nextNs = lastNs > fromNs ? lastNs : lastNs + 1n
      all.push(...page.map((each) => ({ ...each, values: each.values.filter(([time]) => BigInt(time) < nextNs) })))
      fromNs = nextNs
      const expected = (countIn(all) * Number(toNs - startNs)) / Number(fromNs - startNs)
      if (countIn(all) > maxLines || expected > 4 * maxLines) return undefined
    }
  }

  /** The ways in which Loki's labels may name an entity, the likeliest first. */
  private async selectorsFor(range: TimeRange, entity?: SourceQuery['entity']): Promise<string[][]> {
    const labels = await this.loki.labels(range)
    if (labels.length === 0) return []
    const present = (names: string[]): string[] => names.filter((name) => labels.includes(name))
    const { serviceLabel } = this.config.sources.loki
    const ofServices = serviceLabel ? [serviceLabel] : present(SERVICE_LABELS)
    const [first] = [...ofServices, ...present(POD_LABELS)]
    if (!first)
      throw new EnvironmentError(`${this.title} has no label that names a service; set sources.loki.serviceLabel`)
    if (!entity) return [[matches(first, '.+')]]
    if (entity.kind === 'node') return present(NODE_LABELS).map((label) => [equals(label, entity.name)])
    const name = escapeRegex(entity.name)
    const near = present(entity.namespace ? NAMESPACE_LABELS : []).map((label) =>
      matches(label, `${escapeRegex(entity.namespace)}|`),
    )
    return [
      ...ofServices.map((label) => matches(label, label === 'job' ? `(.+/)?${name}` : name)),
      ...present(POD_LABELS).map((label) => matches(label, `${name}-([a-z0-9]{6,10}-)?([a-z0-9]{5}|[0-9]+)`)),
    ].map((way) => [way, ...near])
  }

  private recordsOf(streams: readonly LokiStream[]): TelemetryRecord[] {
    const { serviceLabel = '' } = this.config.sources.loki
    const named = streams.map(({ stream, values }) => ({
      stream: stream[serviceLabel] ? { ...stream, service_name: stream[serviceLabel] } : stream,
      values,
    }))
    return inEnvironment(recordsIn(named, this.config), this.environment)
  }
}
