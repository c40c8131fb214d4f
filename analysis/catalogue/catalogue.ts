import type { CatalogueFile, CatalogueRow } from '../../schemas/catalogue.js'
import { parseLabels } from '../../schemas/labels.js'
import type { MetricRole } from '../../schemas/roles.js'
import { Branch, entry } from '../collections.js'
import { matchesWildcard } from '../wildcard.js'
import { countsPerInterval, guessRow, shareDescribed } from './guess.js'
import { type Outcome, outcomeOf } from './outcomes.js'

/** What one series means. */
export interface Meaning extends CatalogueRow {
  guessed: boolean
  /** Whether it shows that its sender is an exporter. */
  fromExporter: boolean
  unit: string
  /** Its labels, with underscores for the dots in their names. */
  labels: ReadonlyMap<string, string>
  outcome: Outcome
  /** For a latency: the share of requests that it speaks for. */
  described: number
  perInterval: boolean
}

interface Entry {
  row: CatalogueRow
  patterns: string[]
  fromExporter: boolean
}

const MAX_CACHED = 200_000
const UNIT_ENDING = /_(seconds|milliseconds|bytes|ratio)(?:_total)?$/
const UNITS: Record<string, string> = { seconds: 's', milliseconds: 'ms', bytes: 'By', ratio: '1' }

export const underscored = (name: string): string => name.replaceAll('.', '_')

/** The ways in which a row may spell a metric: whole, without _total, and without its unit too. */
function spellingsOf(name: string): string[] {
  const whole = underscored(name)
  return [whole, whole.replace(/_total$/, ''), whole.replace(UNIT_ENDING, '')]
}

const hasValue = (labels: ReadonlyMap<string, string>, [name, values]: [string, string[]]): boolean =>
  values.some((value) => matchesWildcard(value, labels.get(underscored(name)) ?? ''))

/** Says what each metric means: by `metricRoles`, else by the first row that matches, else by a guess from its words. */
export class Catalogue {
  private readonly entries: Entry[]
  private readonly entriesByName = new Map<string, Entry[]>()
  private meanings = new Branch<Meaning>()
  private meaningCount = 0

  constructor(
    files: readonly CatalogueFile[],
    private readonly roles: Readonly<Record<string, MetricRole>> = {},
  ) {
    this.entries = files.flatMap(({ defaults, rows, exporter }) =>
      rows.map((row) => ({
        row: { ...defaults, ...row },
        patterns: row.metric.map(underscored),
        fromExporter: exporter,
      })),
    )
  }

  isCounter(name: string): boolean {
    return this.entriesFor(name)[0]?.row.counter ?? false
  }

  /** Whether every series of this name is left out, whatever its labels. */
  ignores(name: string): boolean {
    const row = this.entriesFor(name)[0]?.row
    return (
      row?.role === 'ignore' && !row.where && !Object.keys(this.roles).some((pattern) => matchesWildcard(pattern, name))
    )
  }

  meaningOf(name: string, unit: string, labels: string): Meaning {
    const branch = this.meanings.at(name).at(unit).at(labels)
    if (branch.value) return branch.value
    if (++this.meaningCount > MAX_CACHED) [this.meanings, this.meaningCount] = [new Branch(), 0]
    branch.value = this.lookUp(name, unit, labels)
    return branch.value
  }

  /** A pattern of metrics to ignore yields to any other row, whichever file that is in. */
  private entriesFor(name: string): Entry[] {
    if (this.entriesByName.size > MAX_CACHED) this.entriesByName.clear()
    return entry(this.entriesByName, name, () => {
      const spellings = spellingsOf(name)
      const matching = this.entries.filter(({ patterns }) =>
        patterns.some((pattern) => spellings.some((spelling) => matchesWildcard(pattern, spelling))),
      )
      const isFallback = ({ row, patterns }: Entry): boolean =>
        row.role === 'ignore' && !patterns.some((pattern) => spellings.includes(pattern))
      return [...matching.filter((each) => !isFallback(each)), ...matching.filter(isFallback)]
    })
  }

  private lookUp(name: string, statedUnit: string, spelledLabels: string): Meaning {
    const labels = new Map([...(parseLabels(spelledLabels) ?? [])].map(([key, value]) => [underscored(key), value]))
    const found = this.entriesFor(name).find(({ row }) =>
      Object.entries(row.where ?? {}).every((condition) => hasValue(labels, condition)),
    )
    const row = found?.row ?? guessRow(name, statedUnit, spelledLabels)
    const isLeftOut = Object.entries(row.except ?? {}).some((condition) => hasValue(labels, condition))
    const configured = Object.entries(this.roles).find(([pattern]) => matchesWildcard(pattern, name))?.[1]
    const unit = statedUnit || UNITS[UNIT_ENDING.exec(underscored(name))?.[1] ?? ''] || ''
    return {
      ...(configured ? { metric: row.metric, about: row.about, namedBy: row.namedBy, full: row.full } : row),
      role: configured ?? (isLeftOut ? 'ignore' : row.role),
      guessed: (!found || row.rough === true) && !configured,
      fromExporter: found?.fromExporter ?? false,
      unit: (row.role === 'requests' ? unit || row.unit : row.unit) ?? unit,
      labels,
      outcome: outcomeOf(spelledLabels),
      described: shareDescribed(name, spelledLabels),
      perInterval: countsPerInterval(name),
    }
  }
}
