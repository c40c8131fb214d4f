import { basename, dirname, resolve } from 'node:path'
import { deploymentOf, resourceOf, serviceOfPod } from '../../schemas/resource.js'
import type { Resource } from '../../schemas/telemetry.js'
import { UNKNOWN_SERVICE } from '../../streams/ingest/meaning/attributes.js'
import type { Intake } from '../intake.js'

const EXTENSIONS = /(\.(gz|zst|csv|tsv|txt|log|out|jsonl?|ndjson|parquet|\d+))+$/i
/** A date, and whatever follows it; Grafana writes "-data" before it. */
const EXPORT_SUFFIX = /(-data(-as-\w+)?)?[-_. ]20\d\d[-_]?\d\d[-_]?\d\d.*$| \(\d+\)$/
const GENERIC =
  /^(|[\d_-]+|app|application|server|std(out|err)|out(put)?|errors?|access|data|export|telemetry|logs?|metrics?|traces?|spans?)$/i
/** The kubelet's /var/log/containers/<pod>_<namespace>_<container>-<id>.log */
const KUBELET_LOG = /^([^_]+)_[^_]+_.+-[0-9a-f]{64}$/

/** The file's name without its extensions or the date of its export. */
export function stemOf(path: string): string {
  return basename(path).replace(EXTENSIONS, '').replace(EXPORT_SUFFIX, '')
}

/** Whose telemetry a file is when its content does not say: the configuration's answer, its name's or its folder's. */
export function ownerOfFile(intake: Intake): Resource {
  if (intake.settings.service) return resourceOf({ service: intake.settings.service })
  const stem = stemOf(intake.path)
  const names = [
    stem.replace(/[-_.](logs?|metrics?|traces?|spans?|previous)$|^(logs?|metrics?)[-_.]/i, ''),
    basename(dirname(resolve(intake.path))),
  ]
  const name = names.find((candidate) => !GENERIC.test(candidate)) ?? UNKNOWN_SERVICE
  const pod = KUBELET_LOG.exec(stem)?.[1] ?? (deploymentOf(name) ? name : '')
  const resource = resourceOf({ service: pod ? serviceOfPod(pod) : name, instance: pod })
  intake.notes.add(`the service ${resource.service} was taken from the path ("service" under input.files sets it)`)
  return resource
}
