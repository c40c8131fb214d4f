// The summarizer on a real topic: its CPU against a Collector's and a bare consumer's, and its memory.
import { execFileSync } from 'node:child_process'
import { sumOf } from '../../analysis/collections.js'
import { median } from '../../analysis/statistics.js'
import { DEFAULT_LIVE_WINDOW_MS } from '../../schemas/config/analysis.js'
import { CLOCK_HEADER, FORMAT_HEADER, topicCodecs } from '../../schemas/topics.js'
import { HEAP_GROWTH } from '../../service/heap.js'
import { freePort } from '../../service/local/service.js'
import { fleetLines, fleetPoints, fleetSpans } from './fleet/workloads.js'
import { connect, type Rig, SNAPPY } from './kafka.js'
import { type Bench, check, FAULTLINE, Program, rounded, script, until } from './program.js'
import { batches, type Message, shopSpans, traces, type Workload } from './workload.js'

const PARTITIONS = 4
const ROUNDS = Number(process.env.BENCH_ROUNDS ?? 3)
/** Enough that compiling the hot code, which a service does once, counts for little. */
const LENGTH = { mixedMinutes: 2, keyedLaps: 5, logMinutes: 5, pointMinutes: 10 }
const REQUEST_BYTES = 500_000
/** By default the graph waits for 1,000 calls at most, and drops the spans of any more. */
const CONNECTORS = { span_metrics: {}, service_graph: { store: { max_items: 1_000_000 } } }

interface Stream {
  topics: { traces: string; metrics: string; logs: string }
  workload: Workload
  endMs: number
}

interface Usage {
  perCpuSecond: number
  megabytes: number
}

let groups = 0

/** Fills a topic as if the records had arrived at their times, up to a few minutes ago. */
async function fill({ admin, producer }: Rig, name: string, workload: Workload): Promise<Stream> {
  const topics = { traces: `${name}-spans`, metrics: `${name}-metrics`, logs: `${name}-logs` }
  await admin.createTopics({ topics: Object.values(topics).map((topic) => ({ topic, numPartitions: PARTITIONS })) })
  const endMs = (Math.floor(Date.now() / DEFAULT_LIVE_WINDOW_MS) - 3) * DEFAULT_LIVE_WINDOW_MS
  let [held, heldBytes, turn] = [[] as Message[], 0, 0]
  async function flush(): Promise<void> {
    const messages = held.map(({ value, key, timeMs }) => {
      return { value, key, timestamp: String(timeMs), partition: key ? undefined : turn++ % PARTITIONS }
    })
    ;[held, heldBytes] = [[], 0]
    await producer.send({ topic: topics[workload.signal], messages, compression: SNAPPY })
  }
  for (const message of workload.messages(endMs - workload.durationMs)) {
    held.push(message)
    heldBytes += message.value.length
    if (heldBytes > REQUEST_BYTES) await flush()
  }
  await flush()
  // Without these marks, the last windows would wait for the partitions to be found idle.
  const mark = { value: Buffer.alloc(0), headers: { [CLOCK_HEADER]: String(Date.now()) } }
  const messages = Array.from({ length: PARTITIONS }, (_, partition) => ({ ...mark, partition }))
  for (const topic of Object.values(topics)) await producer.send({ topic, messages })
  return { topics, workload, endMs }
}

/** Counts from when the program has joined its group, so that loading its code is left out. */
async function time(rig: Rig, program: Program, group: string, stream: Stream, isDone: () => Promise<boolean>) {
  await until(rig, `${group} to join`, async () => {
    const described = await rig.admin.describeGroups([group]).catch(() => undefined)
    return Boolean(described?.groups[0]?.members.length)
  })
  const before = program.cpuSeconds
  await until(rig, `${group} to finish`, isDone)
  const perCpuSecond = stream.workload.records / (program.cpuSeconds - before)
  const usage: Usage = { perCpuSecond, megabytes: program.peakMegabytes }
  await program.stop()
  return usage
}

async function faultline(rig: Rig, stream: Stream): Promise<Usage> {
  const prefix = `faultline-${groups++}`
  const topic = `${prefix}.summaries`
  await rig.admin.createTopics({ topics: [{ topic }] })
  const finished = new Set<number>()
  let counted = 0
  const reader = rig.kafka.consumer({ groupId: `${prefix}.bench`, maxWaitTimeInMs: 500 })
  await reader.subscribe({ topic, fromBeginning: true })
  await reader.run({
    async eachMessage({ message: { headers, value } }) {
      if (String(headers?.[FORMAT_HEADER]) === topicCodecs.progress.format) {
        const { partition, closedThroughMs } = topicCodecs.progress.decode(value as Buffer)
        if (closedThroughMs >= stream.endMs) finished.add(partition)
      } else {
        counted += stream.workload.count(topicCodecs.partial.decode(value as Buffer).summary)
      }
    },
  })
  const program = new Program(rig, [...FAULTLINE, 'run', '--roles=summarizer', `--port=${await freePort()}`], {
    kafka: { brokers: [rig.broker], prefix, topics: stream.topics },
    temporal: { address: 'unused:0' },
  })
  const usage = await time(rig, program, `${prefix}.router`, stream, async () => finished.size === PARTITIONS).finally(
    () => reader.disconnect(),
  )
  check(`${stream.workload.signal} summarized`, counted, stream.workload.counted)
  return usage
}

function collector(rig: Rig, stream: Stream, connectors: (keyof typeof CONNECTORS)[]): Promise<Usage> {
  const path = String(execFileSync('examples/collector/build.sh', { stdio: ['ignore', 'pipe', 'inherit'] })).trim()
  const [group, topic] = [`collector-${groups++}`, stream.topics.traces]
  const receiver = { brokers: [rig.broker], group_id: group, initial_offset: 'earliest', traces: { topics: [topic] } }
  const pipelines = {
    traces: { receivers: ['kafka'], exporters: connectors },
    metrics: { receivers: connectors, exporters: ['nop'] },
  }
  const program = new Program(rig, ['env', `GOGC=${HEAP_GROWTH.small}`, path], {
    receivers: { kafka: { ...receiver, message_marking: { after: true } } },
    connectors: Object.fromEntries(connectors.map((name) => [name, CONNECTORS[name]])),
    exporters: { nop: {} },
    service: { pipelines, telemetry: { metrics: { level: 'none' } } },
  })
  return time(rig, program, group, stream, async () => {
    const [commits] = await rig.admin.fetchOffsets({ groupId: group, topics: [topic] })
    const written = sumOf(await rig.admin.fetchTopicOffsets(topic), ({ high }) => Number(high))
    return sumOf(commits?.partitions ?? [], ({ offset }) => Number(offset)) === written
  })
}

function decodeOnly(rig: Rig, stream: Stream): Promise<Usage> {
  const group = `decode-${groups++}`
  const { signal, records } = stream.workload
  const program = new Program(rig, [
    ...script('decode-only'),
    rig.broker,
    stream.topics[signal],
    group,
    signal,
    String(records),
  ])
  return time(rig, program, group, stream, async () => program.output.includes('decoded'))
}

/** Takes turns, so that a busy spell of the machine falls on all alike. Gives each one's median. */
async function race(figure: keyof Usage, ...contestants: (() => Promise<Usage>)[]): Promise<number[]> {
  const results = contestants.map((): number[] => [])
  for (let round = 0; round < ROUNDS; round++) {
    for (const [index, run] of contestants.entries()) results[index]?.push((await run())[figure])
  }
  return results.map(median)
}

export async function measureMixedTopic(bench: Bench, broker: string) {
  const rig = await connect(bench, broker)
  const stream = await fill(rig, 'mixed', fleetSpans(LENGTH.mixedMinutes))
  const [own = 0, both = 0, spanmetrics = 0] = await race(
    'perCpuSecond',
    () => faultline(rig, stream),
    () => collector(rig, stream, ['span_metrics', 'service_graph']),
    () => collector(rig, stream, ['span_metrics']),
  )
  return {
    vsCollector: rounded(own / both),
    vsSpanmetricsAlone: rounded(own / spanmetrics),
    spansPerCpuSecond: rounded(own),
    collectorSpansPerCpuSecond: rounded(both),
  }
}

export async function measureKeyedTopic(bench: Bench, broker: string) {
  const rig = await connect(bench, broker)
  const stream = await fill(rig, 'keyed', shopSpans(LENGTH.keyedLaps, traces))
  const [own = 0, bare = 0] = await race(
    'perCpuSecond',
    () => faultline(rig, stream),
    () => decodeOnly(rig, stream),
  )
  return {
    vsDecodeOnly: rounded(own / bare),
    keyedSpansPerCpuSecond: rounded(own),
    decodeOnlySpansPerCpuSecond: rounded(bare),
  }
}

export async function measureSignals(bench: Bench, broker: string) {
  const rig = await connect(bench, broker)
  const figures: Record<string, number> = {}
  for (const [name, workload] of Object.entries({
    logs: fleetLines(LENGTH.logMinutes),
    points: fleetPoints(LENGTH.pointMinutes),
  })) {
    const stream = await fill(rig, name, workload)
    const [own = 0, bare = 0] = await race(
      'perCpuSecond',
      () => faultline(rig, stream),
      () => decodeOnly(rig, stream),
    )
    figures[`${name}VsDecodeOnly`] = rounded(own / bare)
    figures[`${name}PerCpuSecond`] = rounded(own)
  }
  return figures
}

export async function measureLongTopic(bench: Bench, broker: string) {
  const rig = await connect(bench, broker)
  const shortStream = await fill(rig, 'short', shopSpans(1, batches))
  const longStream = await fill(rig, 'long', shopSpans(10, batches))
  const [short = 0, long = 0] = await race(
    'megabytes',
    () => faultline(rig, shortStream),
    () => faultline(rig, longStream),
  )
  return { summarizerMegabytes: rounded(short), summarizerMemoryAt10x: rounded(long / short) }
}
