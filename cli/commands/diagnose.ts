import { type Command, Option } from 'commander'
import type { Ask } from '../../activities/model/ask.js'
import type { Snapshot } from '../../importers/kubernetes/snapshot.js'
import type { Recording } from '../../importers/recording.js'
import { warn } from '../../io/terminal.js'
import { configFor, parseWith, type RecordingFlags, takeRecording } from '../../offline/options.js'
import type { Query } from '../../offline/queries.js'
import type { Config } from '../../schemas/config/config.js'
import { NamespaceName } from '../../schemas/config/kubernetes.js'
import { type SourceName, SourceUrl } from '../../schemas/config/sources.js'
import { InputError } from '../../schemas/errors.js'
import { limitHeapGrowth } from '../../service/heap.js'
import { present } from '../present.js'

interface Flags extends RecordingFlags {
  from?: string
  to?: string
  ask?: string
  queries?: string
  environment?: string
  showPrompts?: boolean
  kubernetes?: boolean
  context?: string
}

const SOURCES: Record<SourceName, string> = {
  prometheus: 'read metrics from this Prometheus, Thanos, Mimir or VictoriaMetrics',
  loki: 'read logs from this Loki',
  jaeger: "read traces from this Jaeger's query service",
  tempo: 'read traces from this Tempo',
}
const SOURCE_NAMES = Object.keys(SOURCES) as SourceName[]
/** What is asked of servers when no range is given. */
const RECENT_MS = 15 * 60_000

/** What --show-prompts puts in place of the models. */
type DryRun = { config: Config; ask: Ask }

async function dryRun(flags: Flags): Promise<DryRun> {
  const { showPrompts, withSomeModel } = await import('../show-prompts.js')
  const config = withSomeModel(configFor(flags))
  return { config, ask: showPrompts(config, flags.json) }
}

async function queriesOf(flags: Flags, dry?: DryRun): Promise<(recording?: Recording) => Query[]> {
  const { from, to, ask, queries } = flags
  const config = dry?.config ?? configFor(flags)
  const { input } = config
  if (ask !== undefined) return (await import('../../offline/ask.js')).ask(ask, config, dry?.ask)
  if (queries !== undefined) {
    const listed = (await import('../../offline/queries.js')).readQueries(queries, input.timezone)
    return () => listed
  }
  const noRange = new InputError(
    'give the time range with --from and --to, --ask or --queries; "replay" finds incidents by itself',
  )
  if (from === undefined && to === undefined) {
    const { SNAPSHOT_REACH_MS } = await import('../../importers/kubernetes/snapshot.js')
    return (recording) => {
      if (!recording) return [{ fromMs: Date.now() - RECENT_MS, toMs: Date.now() }]
      const { cluster } = recording
      if (!cluster) throw noRange
      return [{ fromMs: cluster.state.atMs - SNAPSHOT_REACH_MS, toMs: cluster.state.atMs }]
    }
  }
  if (from === undefined || to === undefined) throw noRange
  const range = (await import('../../schemas/exact-time.js')).parseRange(from, to, input.timezone)
  return () => [range]
}

/** Servers are read if a flag names one, or if the configuration does and there is nothing else to read. */
function readsServers(paths: string[], flags: Flags): boolean {
  if (SOURCE_NAMES.some((name) => flags[name])) return true
  return paths.length === 0 && !flags.kubernetes && SOURCE_NAMES.some((name) => configFor(flags).sources[name].url)
}

function spanOf(queries: readonly Query[]): Query {
  const fromMs = Math.min(...queries.map((query) => query.fromMs))
  return { fromMs, toMs: Math.max(...queries.map((query) => query.toMs)) }
}

async function liveSnapshot(paths: string[], flags: Flags): Promise<Snapshot | undefined> {
  const { kubernetes, namespace, context } = flags
  if (!kubernetes) {
    const isLive = readsServers(paths, flags)
    if (context || (namespace && !isLive)) throw new InputError('--namespace and --context need --kubernetes')
    if (!paths.length && !isLive) {
      throw new InputError("missing required argument 'path'; give files or folders, --prometheus URL or --kubernetes")
    }
    return undefined
  }
  const config = configFor(flags)
  const chosen = {
    namespaces: namespace ?? config.kubernetes.namespaces,
    context: context ?? config.kubernetes.context,
  }
  const { fetchSnapshot } = await import('../../importers/kubernetes/fetch.js')
  return fetchSnapshot({ ...config, kubernetes: { ...config.kubernetes, ...chosen } }, warn)
}

export function register(program: Command): void {
  const ask = new Option('--ask <question>', 'the range in words: "what broke between 14:00 and 14:30 yesterday?"')
  const command = program
    .command('diagnose')
    .description('explain a time range of a recording, of Prometheus, Loki and Jaeger, or a Kubernetes cluster')
    .option('--from <time>', 'the start of the range: ISO 8601 or seconds since the epoch')
    .option('--to <time>', 'the end of the range; no later data is used')
    .addOption(ask.conflicts(['from', 'to', 'queries']))
    .addOption(new Option('--queries <file>', 'many ranges, as JSON lines of {id, from, to}').conflicts(['from', 'to']))
    .addOption(
      new Option('--kubernetes', 'explain the cluster of your kubeconfig as it is now').conflicts([
        'from',
        'to',
        'ask',
        'queries',
      ]),
    )
    .option(
      '-n, --namespace <name>',
      'look only at this namespace; may be repeated (default: all)',
      (name, names: string[] = []) => [...names, parseWith(NamespaceName)(name)],
    )
    .option('--context <name>', "the kubeconfig's context (default: the current one)")
    .option('--environment <name>', 'which one to explain (default: the one in the worst state)')
    .addOption(new Option('--show-prompts', 'print what would be sent to a model, and send nothing').conflicts('html'))
  for (const name of SOURCE_NAMES) command.option(`--${name} <url>`, SOURCES[name], parseWith(SourceUrl))
  takeRecording(command, '[path...]').action(async (paths: string[], flags: Flags) => {
    const snapshot = await liveSnapshot(paths, flags)
    const dry = flags.showPrompts ? await dryRun(flags) : undefined
    const queriesFor = await queriesOf(flags, dry)
    const ofServers = readsServers(paths, flags) ? queriesFor() : undefined
    limitHeapGrowth()
    const { analyse } = await import('../../offline/analyse.js')
    const { diagnoseQueries } = await import('../../offline/diagnose.js')
    const diagnoses = await analyse(
      paths,
      flags,
      async (analysis) => {
        const explaining = { ...analysis, ...dry, keptPath: flags.store }
        const found = await diagnoseQueries(explaining, ofServers ?? queriesFor(analysis.recording), flags.environment)
        return dry ? [] : found
      },
      { snapshot, fetch: ofServers && spanOf(ofServers) },
    )
    if (dry) warn('nothing was sent. Where a prompt quotes an expert, the reply is a stand-in')
    else await present(diagnoses, flags)
  })
}
