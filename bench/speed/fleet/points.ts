import { fixed64, nested, varint } from '../../../streams/ingest/otlp/wire.js'
import { attributes, type Item, type Values, type Writer, writeTime } from './protobuf.js'
import { nounOf, type Pod, type System } from './system.js'

export const SERIES_PER_POD = 25
const BOUNDS = [0.005, 0.01, 0.025, 0.05, 0.075, 0.1, 0.25, 0.5, 0.75, 1, 2.5, 5, 7.5, 10]
const [GAUGE, SUM, HISTOGRAM] = [5, 7, 9]
const CUMULATIVE = 2

const five = (field: number, labels: (index: number) => Values): Uint8Array[] =>
  Array.from({ length: 5 }, (_, index) => attributes(field, labels(index)))
const route = (index: number): Values => ({
  'http.request.method': 'GET',
  'http.route': `/api/${nounOf(index)}s/{id}`,
  'http.response.status_code': 200,
})
const POOLS = five(7, (index) => ({ 'jvm.memory.type': 'heap', 'jvm.memory.pool.name': `pool ${index}` }))
const ROUTES = five(7, route)
const TIMED_ROUTES = five(9, route)
const NO_LABELS = [new Uint8Array()]

/** One export of a pod: ten gauges, ten counters and five histograms. */
export function addExport(system: System, pod: Pod, timeMs: number, into: Item[]): void {
  let slot = 0
  function total(rise: number): number {
    const value = (pod.totals[slot] ?? 0) + rise
    pod.totals[slot++] = value
    return value
  }
  const number = (value: number) => (writer: Writer) => writer.uint32(fixed64(4)).double(value)
  const count = (usual: number): number => total(Math.round(usual * system.noise()))
  function histogram(): (writer: Writer) => void {
    const counts = [...BOUNDS, 0].map((_, bucket) => (bucket < 5 ? count(20 / (1 + bucket)) : 0))
    const sum = total(0.8 * system.noise() ** 0.3)
    return (writer) => {
      writer.uint32(fixed64(4)).fixed64(counts.reduce((a, b) => a + b))
      writer.uint32(fixed64(5)).double(sum).uint32(nested(6)).fixed64s(counts).uint32(nested(7)).doubles(BOUNDS)
    }
  }
  function add(name: string, unit: string, type: number, series: Uint8Array[], next: () => (writer: Writer) => void) {
    const points = series.map((labels) => ({ labels, writeValue: next() }))
    into.push({
      resource: pod.resource,
      records: points.length,
      write(writer) {
        writer.uint32(nested(1)).string(name).uint32(nested(3)).string(unit).uint32(nested(type)).fork()
        for (const { labels, writeValue } of points) {
          writer.uint32(nested(1)).fork().raw(labels)
          writeTime(writer, 2, pod.startMs)
          writeTime(writer, 3, timeMs)
          writeValue(writer)
          writer.ldelim()
        }
        if (type !== GAUGE) writer.uint32(varint(2)).uint32(CUMULATIVE)
        if (type === SUM) writer.uint32(varint(3)).bool(true)
        writer.ldelim()
      },
    })
  }
  const near = (usual: number): number => usual * system.noise() ** 0.2
  add('jvm.cpu.recent_utilization', '1', GAUGE, NO_LABELS, () => number(near(0.2)))
  add('jvm.memory.used', 'By', GAUGE, POOLS, () => number(Math.round(near(1e8))))
  add('jvm.memory.committed', 'By', GAUGE, POOLS.slice(1), () => number(2 ** 28))
  add('app.cache.hits', '1', SUM, ROUTES, () => number(count(100)))
  add('app.items.written', '1', SUM, ROUTES, () => number(count(40)))
  add('http.server.request.duration', 's', HISTOGRAM, TIMED_ROUTES, histogram)
}
