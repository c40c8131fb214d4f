import type { Config } from '../../schemas/config/config.js'
import { InputError } from '../../schemas/errors.js'
import { type Destination, Intake, Unrecognised } from '../intake.js'
import { looksLikeJson, readJsonText } from '../json/read-json.js'
import { looksLikeLog, readLogText } from '../logs/log-lines.js'
import { otlpFramingOf, readOtlpFile } from '../otlp.js'
import { readCsv } from '../tables/csv.js'
import { findHeader } from '../tables/header.js'
import { type Content, openContent, startsWith } from './content.js'
import { type ListedFile, listFiles } from './list.js'
import { settingsFor } from './settings.js'
import { openText } from './text.js'

const PARQUET_MAGIC = '50415231'
const TABLE_NAME = /\.[ct]sv(\.gz|\.zst)?$/i
const JSON_NAME = /\.json(\.gz|\.zst)?$/i
const UNSUPPORTED = Object.entries({
  '504b0304': 'a zip archive or a workbook; unpack it, or save it as CSV',
  d0cf11e0: 'a workbook; save it as CSV',
  '425a68': 'compressed with bzip2; decompress it first',
  fd377a585a: 'compressed with xz; decompress it first',
})

async function readContent(content: Content, intake: Intake): Promise<void> {
  const { path } = intake
  const { head } = content
  if (startsWith(head, PARQUET_MAGIC)) return (await import('../tables/parquet.js')).readParquet(content, intake)
  const unsupported =
    head.toString('latin1', 257, 262) === 'ustar'
      ? 'a tar archive; unpack it first'
      : UNSUPPORTED.find(([magic]) => startsWith(head, magic))?.[1]
  if (unsupported) throw new Unrecognised(`${path} is ${unsupported}`)
  const framing = otlpFramingOf(head)
  if (framing) return readOtlpFile(content, framing, intake)
  const text = openText(content, intake)
  if (!text) throw new Unrecognised(`${path} is binary, but neither OTLP nor Parquet`)
  if (!text.head.some((line) => line.trim())) return void intake.notes.add('it is empty')
  if (looksLikeJson(text.head)) return readJsonText(text, intake)
  const header = findHeader(text.head, intake.settings)
  if (header) return readCsv(text.lines, header, intake)
  if (TABLE_NAME.test(path))
    throw new InputError(
      `${path}: found no header; one of its first rows must name the columns, such as time,service,metric,value`,
    )
  if (looksLikeLog(text.head)) return readLogText(text.lines, intake)
  if (JSON_NAME.test(path)) throw new Unrecognised(`${path} does not begin with a JSON object, or a list of them`)
  throw new Unrecognised(
    `${path} is neither a table with a header nor a log with timestamps (kubectl logs needs --timestamps)`,
  )
}

async function readFile({ named }: ListedFile, intake: Intake): Promise<void> {
  const content = await openContent(intake.path)
  try {
    await readContent(content, intake)
  } catch (error) {
    if (named || !(error instanceof Unrecognised)) throw error
    intake.format = ''
    intake.warnings.add(`ignored: it${error.message.slice(intake.path.length)}`)
  } finally {
    await content.close()
  }
  const [broken] = intake.skipped.examples
  if (!broken || intake.days.size || intake.dependencies) return
  // In a folder, one short file that was cut off, or whose every time is wrong, should not stop the rest.
  if (named || intake.skipped.count > intake.skipped.examples.length) {
    throw new InputError(`nothing in ${intake.path} could be read; ${broken.place}: ${broken.reason}`)
  }
}

/** Recognises each file by its content, and hands its records to the destination. */
export async function readFiles(paths: string[], config: Config, destination: Destination): Promise<Intake[]> {
  const intakes: Intake[] = []
  for (const file of listFiles(paths)) {
    const intake = new Intake(file.path, settingsFor(file.path, config), destination)
    const ignored = intake.settings.ignore ? 'the configuration says so' : file.ignored
    intakes.push(intake)
    if (ignored) intake.notes.add(`ignored: ${ignored}`)
    else await readFile(file, intake)
  }
  return intakes
}
