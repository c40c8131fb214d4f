import { basename, dirname, resolve } from 'node:path'
import { deploymentOf, resourceOf, serviceOfPod } from '../../schemas/resource.js'
import type { Resource } from '../../schemas/telemetry.js'
import { UNKNOWN_SERVICE } from '../../streams/ingest/meaning/attributes.js'
import type { Intake } from '../intake.js'

const EXTENSIONS = /(\.(gz|zst|csv|tsv|txt|log|out|prom|jsonl?|ndjson|parquet|\d+))+$/i
/** A date, and whatever follows it; Grafana writes "-data" before it. */
const EXPORT_SUFFIX = /(-data(-as-\w+)?)?[-_. ]20\d\d[-_]?\d\d[-_]?\d\d.*$| \(\d+\)$/
const GENERIC =
  /^(|[\d_-]+|app|application|server|std(out|err)|out(put)?|errors?|access|data|export|telemetry|logs?|metrics?|traces?|spans?)$/i
/** The kubelet's /var/log/containers/<pod>_<namespace>_<container>-<id>.log */
const KUBELET_LOG = /^([^_]+)_[^_]+_.+-[0-9a-f]{64}$/

/** Its /var/log/pods/<namespace>_<pod>_<uid>/<container>/0.log */
const KUBELET_FOLDER = /[/\\]([^_/\\]+)_([^_/\\]+)_[0-9a-f-]{32,36}[/\\][^/\\]+$/
/** Hadoop and its kin write <product>-<user>-<daemon>-<host>.log. */
const DAEMON_LOG =
  /^(?:hadoop|yarn|hbase|mapred|spark|flink)-\w+-(?:org\.apache\.[\w.]+\.)?((?:name|data|journal|secondaryname)node|(?:resource|node)manager|(?:history|region)server|master|worker|taskexecutor|zkfc)-(?:\d+-)?(.+)$/i
/** A service's logs may be split by stream. */
const STREAM = /[-_.](access|error|err|stdout|stderr)$/i
const HOST = /^(node|worker|master|slave|host|compute|controller|vm|ip)(?:[-_.]?\d[\w.-]*|-[a-z])$/i

/** The file's name without its extensions or the date of its export. */
export function stemOf(path: string): string {
  return basename(path)
    .replace(EXTENSIONS, '')
    .replace(EXPORT_SUFFIX, '')
    .replace(/\.(log|out)$/i, '')
}

export const isGrafanaExport = (path: string): boolean => /-data-(as-\w+-)?\d/.test(basename(path))

const folderOf = (path: string): string => basename(dirname(resolve(path)))

/** For readings of a machine that the file does not name. */
export function hostOfFile(intake: Intake): Resource {
  const folder = folderOf(intake.path)
  const node = HOST.test(folder) ? folder : 'host'
  intake.warnings.add(
    `its series were taken for those of one machine, "${node}" ("service" under input.files names an owner)`,
  )
  return resourceOf({ node })
}

/** Whose telemetry a file is when its content does not say: the configuration's answer, its name's or its folder's. */
export function ownerOfFile(intake: Intake, { ofLog = false } = {}): Resource {
  if (intake.settings.service) return resourceOf({ service: intake.settings.service })
  const resource = ownerOfPath(intake.path, ofLog)
  intake.notes.add(`the service ${resource.service} was taken from the path ("service" under input.files sets it)`)
  return resource
}

function ownerOfPath(path: string, ofLog: boolean): Resource {
  const stem = stemOf(path)
  const [, daemon, host] = DAEMON_LOG.exec(stem) ?? []
  if (daemon) return resourceOf({ service: daemon.toLowerCase(), instance: stem, node: host })
  const [, namespace, kubeletPod] = KUBELET_FOLDER.exec(dirname(resolve(path))) ?? []
  const folder = folderOf(path)
  const bare = stem.replace(/[-_.](logs?|metrics?|traces?|spans?|previous)$|^(logs?|metrics?)[-_.]/i, '')
  const name = [ofLog ? bare.replace(STREAM, '') : bare, folder].find((each) => !GENERIC.test(each)) ?? UNKNOWN_SERVICE
  const pod = kubeletPod ?? KUBELET_LOG.exec(stem)?.[1] ?? (deploymentOf(name) ? name : '')
  const node = ofLog && name !== folder && HOST.test(folder) ? folder : ''
  return resourceOf({ service: pod ? serviceOfPod(pod) : name, instance: pod, node, namespace })
}
