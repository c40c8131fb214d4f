import { basename, dirname, resolve } from 'node:path'
import type { PodLogLine } from '../../schemas/cluster-state.js'
import type { Snapshot } from './snapshot.js'

const MAX_LINES = 2000
const MAX_UNTIMED_LINES = 400
const KUBELET_STAMP = /^(\d{4}-\d\d-\d\dT[\d:.]+(?:Z|[+-]\d\d:\d\d))(?:\s(?:std(?:out|err) [FP] )?|$)/
const TIME_FIELD = /"(?:@?timestamp|time|ts)": ?(?:"(\d{4}-\d\d-\d\dT[\d:.]+(?:Z|[+-]\d\d:\d\d))"|(1\d{9})(?:\d{3})?\b)/
/** What kubectl prints in place of a log that it cannot get. */
const KUBECTL_MESSAGE =
  /^(Error: )?(Error from server|error: container|Defaulted container|unable to retrieve container logs)/
const LOG_NAME = /^(.+?)(\.(log|txt|out))(\.\d+)?(\.gz|\.zst)?$/i

export type LogSource = Pick<PodLogLine, 'namespace' | 'source' | 'previous'>

/** Keeps the last lines of one container's log that bear on a snapshot. */
export class LogTail {
  private lines: PodLogLine[] = []
  private atMs: number | undefined

  constructor(
    private readonly source: LogSource,
    private readonly snapshot: Snapshot,
  ) {}

  add(line: string): void {
    const [prefix = '', stamp] = KUBELET_STAMP.exec(line) ?? []
    const [, stated, seconds] = (stamp ? undefined : TIME_FIELD.exec(line)) ?? []
    // A line without a time goes with the one before it.
    this.atMs = Date.parse(stamp ?? stated ?? '') || Number(seconds) * 1000 || this.atMs
    const text = line.slice(prefix.length)
    if (!text.trim() || /^\s*at /.test(text) || KUBECTL_MESSAGE.test(text) || !this.snapshot.covers(this.atMs)) return
    if (this.lines.push({ ...this.source, text, count: 1, atMs: this.atMs }) > 2 * MAX_LINES)
      this.lines = this.lines.slice(-MAX_LINES)
  }

  end(): void {
    this.snapshot.addLog(this.lines.slice(this.atMs === undefined ? -MAX_UNTIMED_LINES : -MAX_LINES))
  }
}

export const hasLogName = (path: string): boolean => LOG_NAME.test(basename(path))

/** Whose log a file is, if its name or its folder's is that of a pod or workload: NAME[.CONTAINER][.previous].log. */
export function logSourceOf(path: string, snapshot: Snapshot): LogSource | undefined {
  const stem = LOG_NAME.exec(basename(path))?.[1]
  if (!stem) return undefined
  const bare = stem.replace(/[-_.]previous$/, '')
  const folder = dirname(resolve(path))
  const [parent = '', grandparent = ''] = [folder, dirname(folder)].map((each) => basename(each))
  const [first = '', second = ''] = bare.split('_')
  const [beforeDot = ''] = bare.split('.')
  const guesses = [
    [bare, parent],
    [bare],
    [beforeDot, parent],
    [beforeDot],
    [first, second],
    [second, first],
    [first],
    [parent, grandparent],
  ]
  for (const [name = '', namespace] of guesses) {
    const workload = snapshot.workloadNamed(name, namespace)
    if (workload) return { namespace: workload.namespace, source: workload.name, previous: bare !== stem }
  }
  return undefined
}

const DUMP_START = /^==== START logs for container \S+ of pod ([^/\s]+)\/(\S+) ====$/
export const startsDumpedLog = (line = ''): boolean => DUMP_START.test(line)

/** Takes out the logs that `kubectl cluster-info dump` puts between its documents. */
export async function* withoutDumpedLogs(
  batches: AsyncIterable<string[]>,
  snapshot: Snapshot,
): AsyncIterable<string[]> {
  let tail: LogTail | undefined
  for await (const lines of batches) {
    yield lines.filter((line) => {
      const [, namespace = '', source] = (line.startsWith('====') && DUMP_START.exec(line)) || []
      if (source) tail = new LogTail({ namespace, source }, snapshot)
      else if (!tail) return !line.startsWith('Cluster info dumped to')
      else if (line.includes('==== END logs for container ')) {
        tail.end()
        tail = undefined
      } else tail.add(line)
      return false
    })
  }
  tail?.end()
}
