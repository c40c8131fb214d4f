import type { Config } from '../../../schemas/config/config.js'
import { InputError } from '../../../schemas/errors.js'
import { type Destination, Intake } from '../intake.js'
import { readJsonText } from '../json/read-json.js'
import { otlpFramingOf, readOtlpFile } from '../otlp/file.js'
import { readCsv } from '../tables/csv.js'
import { openContent } from './content.js'
import { listFiles } from './list.js'
import { openText } from './text.js'

async function readFile(intake: Intake): Promise<void> {
  const content = await openContent(intake.path)
  const framing = otlpFramingOf(content.head)
  if (framing) return readOtlpFile(content, framing, intake)
  const text = openText(content, intake)
  if (!text) throw new InputError(`${intake.path} is not in a known format`)
  return text.head[0]?.startsWith('{') ? readJsonText(text, intake) : readCsv(text.lines, intake)
}

export async function readFiles(paths: string[], config: Config, destination: Destination): Promise<Intake[]> {
  const intakes: Intake[] = []
  for (const { path, ignored } of listFiles(paths)) {
    const intake = new Intake(path, config, destination)
    intakes.push(intake)
    if (ignored) intake.notes.add(`ignored: ${ignored}`)
    else await readFile(intake)
    const [broken] = intake.skipped.examples
    if (broken && !intake.days.size && !intake.dependencies) {
      throw new InputError(`no row of ${path} could be read; ${broken.place}: ${broken.reason}`)
    }
  }
  return intakes
}
