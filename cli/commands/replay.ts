import type { Command } from 'commander'
import type { Diagnosis } from '../../schemas/diagnosis.js'
import { InputError } from '../../schemas/errors.js'
import type { Analysis } from '../offline/analyse.js'
import { type RecordingFlags, takeRecording } from '../offline/options.js'
import { present } from '../offline/present.js'
import { counted } from '../render/terminal.js'
import { clockTime, lasting } from '../render/time.js'

interface Flags extends RecordingFlags {
  cluster?: boolean
  keep?: boolean
}

async function replay(analysis: Required<Analysis>, { cluster, keep = false }: Flags): Promise<Diagnosis[]> {
  if (!cluster) return (await import('../offline/replay.js')).replayOffline(analysis)
  return (await import('../cluster/replay.js')).replayOnCluster({ ...analysis, keep })
}

function describeReading({ recording: { records, fromMs, toMs }, windowMs }: Analysis): string {
  return `${counted(records, 'record')} from ${clockTime(fromMs)} to ${clockTime(toMs)}, in windows of ${lasting(windowMs)}`
}

export function register(program: Command): void {
  const command = program
    .command('replay')
    .description('find and explain the incidents in a recording')
    .option('--cluster', 'run it through Kafka and Temporal: the configured ones, else local ones')
    .option('--keep', 'with --cluster, leave the topics and workflows for inspection')
  takeRecording(command).action(async (paths: string[], flags: Flags) => {
    if (flags.keep && !flags.cluster)
      throw new InputError('--keep needs --cluster; to keep diagnoses, use --store FILE')
    const { analyse } = await import('../offline/analyse.js')
    let reading = ''
    const diagnoses = await analyse(paths, flags, (analysis) => {
      reading = describeReading(analysis)
      return replay(analysis, flags)
    })
    await present(diagnoses, flags)
    const total = `${diagnoses.length ? counted(diagnoses.length, 'incident') : 'No incidents'} in ${reading}.`
    if (!flags.json) console.log(total)
    else if (!diagnoses.length) console.error(total)
  })
}
