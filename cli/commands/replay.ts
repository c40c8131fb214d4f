import type { Command } from 'commander'
import { counted, warn } from '../../io/terminal.js'
import { clockTime, lasting } from '../../io/time-text.js'
import { type RecordingFlags, takeRecording } from '../../offline/options.js'
import type { Analysis } from '../../offline/windows.js'
import type { Diagnosis } from '../../schemas/diagnosis.js'
import { InputError } from '../../schemas/errors.js'
import { limitHeapGrowth } from '../../service/heap.js'
import { spanMs } from '../../streams/sentinel/spans.js'
import { present } from '../present.js'

interface Flags extends RecordingFlags {
  cluster?: boolean
  keep?: boolean
  topics?: boolean
  from?: string
  to?: string
}

type Engine = (analysis: Required<Analysis>) => Promise<Diagnosis[]>

async function analyseInput(paths: string[], flags: Flags, engine: Engine): Promise<Diagnosis[]> {
  const { topics, from, to } = flags
  if (topics) {
    if (paths.length > 0) throw new InputError('--topics reads from Kafka, so it takes no paths')
    if (from === undefined || to === undefined) throw new InputError('--topics needs --from and --to')
    return (await import('../../service/replay-topics.js')).analyseTopics({ ...flags, from, to }, engine)
  }
  if (from !== undefined || to !== undefined) {
    throw new InputError('--from and --to need --topics; to explain a range of files, use "diagnose"')
  }
  if (paths.length === 0) throw new InputError('give the path of a recording, or --topics with --from and --to')
  return (await import('../../offline/analyse.js')).analyse(paths, flags, engine)
}

async function replay(analysis: Required<Analysis>, { cluster, keep = false }: Flags): Promise<Diagnosis[]> {
  if (!cluster) return (await import('../../offline/replay.js')).replayOffline(analysis)
  return (await import('../../service/replay-on-cluster.js')).replayOnCluster({ ...analysis, keep })
}

function describeReading({ recording: { records, fromMs, toMs }, windowMs }: Analysis): string {
  return `${counted(records, 'record')} from ${clockTime(fromMs)} to ${clockTime(toMs)}, in windows of ${lasting(windowMs)}`
}

/** "No incidents" would otherwise pass for a clean bill of health. */
function warnIfTooShort({ recording: { fromMs, toMs, sampledEveryMs = 0 }, windowMs }: Analysis): void {
  const stepMs = Math.max(windowMs, sampledEveryMs)
  const warmUpMs = spanMs('warmUp', { startMs: 0, endMs: stepMs })
  if (toMs - fromMs >= warmUpMs + 2 * stepMs) return
  warn(
    `the recording is too short to find incidents in: its signals are warming up for the first ${lasting(warmUpMs)}, ` +
      'when only plain harm to users opens one. Export more, or give --baseline',
  )
}

export function register(program: Command): void {
  const command = program
    .command('replay')
    .description('find and explain the incidents in a recording')
    .option('--cluster', 'run it through Kafka and Temporal: the configured ones, else local ones')
    .option('--keep', 'with --cluster, leave the topics and workflows for inspection')
    .option('--topics', "in place of files, read what Kafka's telemetry topics retain; nothing live is touched")
    .option('--from <time>', 'with --topics, the start of the range: ISO 8601 or seconds since the epoch')
    .option('--to <time>', 'with --topics, the end of the range')
  takeRecording(command).registeredArguments[0]?.argOptional()
  command.action(async (paths: string[], flags: Flags) => {
    if (flags.keep && !flags.cluster)
      throw new InputError('--keep needs --cluster; to keep diagnoses, use --store FILE')
    limitHeapGrowth()
    let reading = ''
    const diagnoses = await analyseInput(paths, flags, (analysis) => {
      reading = describeReading(analysis)
      if (flags.baseline === undefined) warnIfTooShort(analysis)
      return replay(analysis, flags)
    })
    await present(diagnoses, flags)
    const total = `${diagnoses.length ? counted(diagnoses.length, 'incident') : 'No incidents'} in ${reading}.`
    if (!flags.json) console.log(total)
    else if (!diagnoses.length) console.error(total)
  })
}
