import { pasteHint } from '../../io/text-file.js'
import { InputError } from '../../schemas/errors.js'
import { MAX_PIECE_BYTES, openContent } from '../files/content.js'
import { openText, type Text } from '../files/text.js'
import type { Intake } from '../intake.js'
import { JsonDocuments } from '../json/documents.js'
import { looksLikeJson, readJsonText } from '../json/read-json.js'
import { looksLikeLog, readLogText } from '../logs/log-lines.js'
import { type LogSource, LogTail, logSourceOf, startsDumpedLog, withoutDumpedLogs } from './pod-logs.js'

const YAML_NAME = /\.ya?ml$/i
/** Parsing YAML takes about a second and 100 MB for each megabyte. */
const MAX_YAML_BYTES = MAX_PIECE_BYTES / 16

const firstLine = (head: string[]): string => head.find((line) => !/^\s*(#|---|$)/.test(line)) ?? ''

function isObjectsYaml(head: string[]): boolean {
  return (
    /^(- )?(apiVersion|kind|items|metadata):/.test(firstLine(head)) &&
    head.some((line) => /^[\s-]*apiVersion: /.test(line))
  )
}

/** Whether a YAML file in a folder holds objects from a cluster. Manifests and other YAML are not read. */
export async function isExportedYaml(intake: Intake): Promise<boolean> {
  if (!YAML_NAME.test(intake.path)) return false
  const content = await openContent(intake.path)
  try {
    const head = openText(content, intake)?.head ?? []
    return isObjectsYaml(head) && head.some((line) => /^\s+creationTimestamp: ["']?\d/.test(line))
  } finally {
    await content.close()
  }
}

async function readYaml(batches: AsyncIterable<string[]>, intake: Intake): Promise<void> {
  let yaml = ''
  for await (const lines of batches) {
    if (lines.length) yaml += `${lines.join('\n')}\n`
    if (yaml.length > MAX_YAML_BYTES)
      throw new InputError(`${intake.path} is more than ${MAX_YAML_BYTES >> 20} MB of YAML; export it with -o json`)
  }
  const { parseAllDocuments } = await import('yaml')
  const documents = new JsonDocuments(intake)
  intake.unit = 'item'
  // Exports that were appended to one file have no --- between them.
  for (const document of parseAllDocuments(
    yaml.replace(/(?<=^ {2}resourceVersion: .*\n)(?=apiVersion: )/gm, '---\n'),
  )) {
    // The parser's own message would quote the text there, secrets and all.
    const [error] = document.errors
    if (error)
      throw new InputError(
        `${intake.path}:${error.linePos?.[0].line ?? 1}: it is not valid YAML (${error.code})${pasteHint(yaml)}`,
      )
    let value: unknown
    try {
      value = document.toJS()
    } catch {
      throw new InputError(`${intake.path}: its YAML aliases are undefined, or too many`)
    }
    if (value !== null) intake.row(intake.position, value, () => documents.read(value))
  }
  documents.end()
}

/** A pod's log goes to the snapshot. If it has times, it is ordinary telemetry as well. */
async function readPodLog({ head, lines }: Text, source: LogSource, intake: Intake): Promise<void> {
  const tail = new LogTail(source, intake.snapshot)
  async function* tapped(): AsyncIterable<string[]> {
    for await (const batch of lines) {
      for (const line of batch) tail.add(line)
      yield batch
    }
  }
  intake.settings.service ??= source.source
  intake.isSnapshot = true
  if (!source.previous && looksLikeLog(head)) await readLogText(tapped(), intake)
  else for await (const _ of tapped());
  tail.end()
  // The snapshot has used the lines that have no time.
  Object.assign(intake.skipped, { count: 0, examples: [] })
  intake.format = `log of ${source.source}'s pods`
}

/** Reads the file if it is part of a cluster's snapshot, and says whether it was. */
export async function readSnapshotFile(text: Text, intake: Intake): Promise<boolean> {
  const { head } = text
  const source = logSourceOf(intake.path, intake.snapshot)
  const lines = withoutDumpedLogs(text.lines, intake.snapshot)
  if (startsDumpedLog(head[0])) {
    for await (const _ of lines);
    intake.format = "log of a pod's containers"
    intake.isSnapshot = true
  } else if (isObjectsYaml(head)) await readYaml(lines, intake)
  else if (looksLikeJson(head) && head.slice(0, 5).some((line) => /^\s*"apiVersion": /.test(line)))
    await readJsonText({ ...text, lines }, intake)
  else if (source) await readPodLog(text, source, intake)
  else return false
  if (intake.format === 'Kubernetes events' && intake.snapshot.isPresent) intake.format = 'Kubernetes objects'
  return true
}
