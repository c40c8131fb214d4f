import type { Config } from '../../../schemas/config/config.js'
import { InputError } from '../../../schemas/errors.js'
import { type Destination, Intake } from '../intake.js'
import { readCsv } from '../tables/csv.js'
import { openContent } from './content.js'
import { linesOf } from './lines.js'
import { listFiles } from './list.js'

export async function readFiles(paths: string[], config: Config, destination: Destination): Promise<Intake[]> {
  const intakes: Intake[] = []
  for (const { path, ignored } of listFiles(paths)) {
    const intake = new Intake(path, config, destination)
    intakes.push(intake)
    if (ignored) intake.notes.add(`ignored: ${ignored}`)
    else await readCsv(linesOf(await openContent(path)), intake)
    const [broken] = intake.skipped.examples
    if (broken && !intake.days.size && !intake.dependencies) {
      throw new InputError(`no row of ${path} could be read; ${broken.place}: ${broken.reason}`)
    }
  }
  return intakes
}
