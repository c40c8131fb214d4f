import type { Config } from '../../schemas/config/config.js'
import { InputError } from '../../schemas/errors.js'
import { looksLikeExposition, readExposition } from '../exposition.js'
import { type Destination, Intake } from '../intake.js'
import { looksLikeJson, readJsonText } from '../json/read-json.js'
import { hasLogName } from '../kubernetes/pod-logs.js'
import { isExportedYaml, readSnapshotFile } from '../kubernetes/read.js'
import { looksLikeLog, readLogText } from '../logs/log-lines.js'
import { otlpFramingOf, readOtlpFile } from '../otlp.js'
import { readCsv } from '../tables/csv.js'
import { findHeader, TABLE_NAME } from '../tables/header.js'
import { type Content, openContent, startsWith } from './content.js'
import { fileSettings, type ListedFile, listFiles } from './list.js'
import { openText } from './text.js'
import { refuseUnsupported } from './unsupported.js'

const PARQUET_MAGIC = '50415231'
const JSON_NAME = /\.json(\.gz|\.zst)?$/i
async function readContent(content: Content, intake: Intake): Promise<void> {
  const { path } = intake
  const { head } = content
  if (startsWith(head, PARQUET_MAGIC)) return (await import('../tables/parquet.js')).readParquet(content, intake)
  refuseUnsupported(path, head)
  const framing = otlpFramingOf(head)
  if (framing) return readOtlpFile(content, framing, intake)
  const text = openText(content, intake)
  if (!text) throw new InputError(`${path} is binary, but neither OTLP nor Parquet`)
  if (await readSnapshotFile(text, intake)) return
  if (!text.head.some((line) => line.trim())) return void intake.warnings.add('it is empty')
  if (looksLikeJson(text.head)) return readJsonText(text, intake)
  if (looksLikeExposition(text.head)) return readExposition(text.lines, intake)
  const header = findHeader(text.head, intake)
  if (header) return readCsv(text.lines, header, intake)
  if (TABLE_NAME.test(path))
    throw new InputError(
      `${path}: found no header; one of its first rows must name the columns, such as time,service,metric,value`,
    )
  if (looksLikeLog(text.head)) return readLogText(text.lines, intake)
  if (JSON_NAME.test(path)) throw new InputError(`${path} does not begin with a JSON object, or a list of them`)
  throw new InputError(
    `${path} is neither a table with a header nor a log with timestamps (kubectl logs needs --timestamps)`,
  )
}

async function readFile({ named, error }: ListedFile, intake: Intake): Promise<void> {
  if (error) throw error
  const content = await openContent(intake.path)
  await readContent(content, intake).finally(content.close)
  if (!intake.isEmpty) return
  const [broken] = intake.skipped.examples
  if (broken && named)
    throw new InputError(`nothing in ${intake.path} could be read; ${broken.place}: ${broken.reason}`)
  if (!intake.warnings.size) intake.warnings.add('it gave no records')
}

/** Turns the error that ended the reading of a file in a folder into a warning about it. */
function warnOfFailure(intake: Intake, { message }: InputError): void {
  const cause = message
    .replace(`${intake.path}: `, '')
    .replaceAll(`${intake.path}:`, 'line ')
    .replaceAll(`${intake.path}, `, '')
    .replaceAll(intake.path, 'it')
  if (intake.isEmpty) intake.format = ''
  intake.warnings.add(`${intake.isEmpty ? 'ignored' : 'read only in part'}: ${cause}`)
}

/** Recognises each file by its content, and hands its records to the destination. */
export async function readFiles(paths: string[], config: Config, destination: Destination): Promise<Intake[]> {
  const settingsOf = fileSettings(config)
  const files = listFiles(paths).map((file) => ({
    file,
    intake: new Intake(file.path, settingsOf(file.path), destination),
  }))
  // Logs come last, so that those of a snapshot's pods can be told by their names.
  const logsLast = files.toSorted((a, b) => Number(hasLogName(a.file.path)) - Number(hasLogName(b.file.path)))
  for (const { file, intake } of logsLast) {
    try {
      const unread = file.ignored === 'not telemetry' && (await isExportedYaml(intake)) ? undefined : file.ignored
      const ignored = intake.settings.ignore ? 'the configuration says so' : unread
      if (ignored) intake.notes.add(`ignored: ${ignored}`)
      else await readFile(file, intake)
    } catch (error) {
      if (file.named || !(error instanceof InputError)) throw error
      warnOfFailure(intake, error)
    }
  }
  return files.map(({ intake }) => intake)
}
