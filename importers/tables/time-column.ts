import { cellAt } from '../../streams/ingest/fields/field-names.js'
import { isPlausible } from '../intake.js'
import { epochToUs } from '../values/epochs.js'
import { looksLikeTime } from '../values/times.js'
import { parseWritten } from '../values/written-time.js'
import { type Columns, most } from './columns.js'

const CLOCK_ONLY = /^\d\d?:\d\d/
const AGREEING_US = 60e6
const WIDEST_ZONE_US = 14.5 * 3600e6
const JUDGED_ROWS = 20

interface Source {
  indexes: number[]
  textOf(row: string[]): string
}

const alone = (index: number): Source => ({ indexes: [index], textOf: (row) => cellAt(row, index) })

/** Each way in which the candidates give a time: a column alone, or a date in one and the clock in another. */
function sourcesAmong(columns: Columns, candidates: number[]): Source[] {
  const holds = (index: number, test: (cell: string) => boolean): boolean =>
    most(columns.cells(index).slice(0, JUDGED_ROWS), test)
  const isDate = (cell: string): boolean =>
    parseWritten(cell) !== undefined && parseWritten(cell)?.clockUs === undefined
  const clock = columns.unclaimed().find((index) => holds(index, (cell) => CLOCK_ONLY.test(cell)))

  const dates = candidates.filter((index) => holds(index, isDate))
  const moments = candidates.filter((index) => !dates.includes(index) && holds(index, looksLikeTime))
  if (clock === undefined) return (moments.length ? moments : dates).map(alone)
  const joined = dates.map(
    (date): Source => ({ indexes: [date, clock], textOf: (row) => `${row[date]} ${row[clock]}` }),
  )
  return [...moments.map(alone), ...joined]
}

/** Prefers a written date to an epoch, unless the date has no zone and the epoch is the same moment. */
function mostExplicit(columns: Columns, sources: Source[]): Source | undefined {
  const [first] = sources
  if (sources.length < 2) return first
  const texts = (source: Source): string[] => columns.sample.slice(0, JUDGED_ROWS).map(source.textOf)
  const written = sources.filter((source) => most(texts(source), (text) => !isPlausible(epochToUs(text))))
  const zoned = written.find((source) => texts(source).some((text) => parseWritten(text)?.zone))
  const epoch = sources.find((source) => !written.includes(source))
  const [local] = written
  if (zoned || !local || !epoch) return zoned ?? local ?? epoch
  const sameMoment = (row: string[]): boolean => {
    const text = local.textOf(row)
    return (
      parseWritten(text)?.date.unordered ||
      Math.abs(columns.timeParser.tryRead(text) - epochToUs(epoch.textOf(row))) < WIDEST_ZONE_US
    )
  }
  return columns.sample.every(sameMoment) ? epoch : local
}

/** Reads the chosen time, and warns once if an epoch beside it disagrees. */
function readerOf(columns: Columns, chosen: Source, epoch: number): (row: string[]) => number {
  const [used, other] = [chosen.indexes[0] ?? -1, epoch].map((index) => cellAt(columns.header, index))
  columns.timeParser.learn(columns.sample.slice(0, JUDGED_ROWS).map(chosen.textOf))
  let last = { text: '\n', timeUs: 0 }
  let comparing = epoch >= 0
  return (row) => {
    const text = chosen.textOf(row)
    if (text !== last.text) last = { text, timeUs: columns.timeParser.read(text) }
    if (comparing && Math.abs(epochToUs(cellAt(row, epoch)) - last.timeUs) > AGREEING_US) {
      columns.intake.warnings.add(
        `${used} and ${other} disagree, first at ${columns.intake.unit} ${columns.intake.position}; ${used} was used`,
      )
      comparing = false
    }
    return last.timeUs
  }
}

/** Claims the columns that give each row's time by their headers, or gives undefined. */
export function namedTimeColumn(
  columns: Columns,
  role: 'time' | 'start' | 'end',
  guess = false,
): ((row: string[]) => number) | undefined {
  const all = [
    ...columns.candidates(role),
    ...(role === 'time' && !columns.has('time') ? columns.candidates('start') : []),
  ]
  // A nested field may hold the time of something else.
  const named = all.every((index) => columns.isNested(index)) ? all : all.filter((index) => !columns.isNested(index))
  let sources = sourcesAmong(columns, named)
  if (!sources.length && guess && !columns.intake.settings.columns?.[role]) {
    // A header in another language: go by the cells. Only a leading column of big numbers is taken for an epoch.
    const dated = (index: number): boolean => index <= Number(!columns.header[0]) || !columns.isNumeric(index)
    sources = sourcesAmong(columns, columns.unclaimed().filter(dated)).slice(0, 1)
  }
  // With no cell that is a time, the named column is read all the same, so that each row says what is wrong with it.
  const chosen = mostExplicit(columns, sources) ?? named.map(alone)[0]
  if (!chosen) return undefined
  const epochs = named.filter(
    (index) => !chosen.indexes.includes(index) && most(columns.cells(index), (cell) => /^-?\d{10}/.test(cell)),
  )
  for (const index of [...epochs, ...sources.flatMap(({ indexes }) => indexes)])
    columns.meanings[index] = 'another time, not used'
  for (const index of chosen.indexes) columns.claim(role, index)
  return readerOf(columns, chosen, epochs[0] ?? -1)
}

/** Claims the columns that give each row's time, by their headers or else by their cells. */
export function timeColumn(columns: Columns, role: 'time' | 'start'): (row: string[]) => number {
  const timeOf = namedTimeColumn(columns, role, true)
  if (!timeOf) throw columns.refuse('found no time column')
  return timeOf
}
