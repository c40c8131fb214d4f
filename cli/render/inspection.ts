import type { Recording } from '../../importers/recording.js'
import { type FileReport, mergeReports } from '../../importers/report.js'
import { counted, jsonLine, type Paint, painter, plain, wrap } from '../../io/terminal.js'
import { warnOfReading } from '../../offline/recording.js'

const MAX_NAMES = 20
const MAX_FILES_APART = 3
const NOUNS = { span: 'span', log: 'log line', metric: 'metric point', event: 'event', dependency: 'dependency link' }

const iso = (ms: number): string => new Date(ms).toISOString().replace('.000', '')

function listed(names: string[]): string {
  const more = names.length - MAX_NAMES
  return names.slice(0, MAX_NAMES).join(', ') + (more > 0 ? ` and ${more} more` : '')
}

function describe(
  { path, format, columns, records, range, services, nodes, skipped, notes, warnings }: FileReport,
  paint: Paint,
): string {
  const withMeaning = (test: (meaning: string) => boolean): FileReport['columns'] =>
    columns.filter(({ meaning }) => test(meaning))
  const metrics = withMeaning((meaning) => meaning.startsWith('metric '))
  const unused = withMeaning((meaning) => meaning.endsWith('not used'))
  const roles = columns.filter((column) => !metrics.includes(column) && !unused.includes(column))
  const rows = [
    ['format', format],
    [
      'records',
      Object.entries(NOUNS)
        .flatMap(([signal, noun]) =>
          signal in records ? counted(records[signal as keyof typeof NOUNS] ?? 0, noun) : [],
        )
        .join(', '),
    ],
    ['time', range ? `${iso(range.fromMs)} to ${iso(range.toMs)}` : ''],
    ['columns', listed(roles.map(({ name, meaning }) => `${name} → ${meaning}`))],
    [
      'metrics',
      listed(
        metrics.map(({ name, meaning }) =>
          meaning.includes(' of ') ? `${name} → ${meaning.slice('metric '.length)}` : name,
        ),
      ),
    ],
    ['not used', listed(unused.map(({ name }) => name || '(unnamed)'))],
    ['services', listed(services)],
    ['nodes', listed(nodes)],
    ['skipped', skipped.count ? counted(skipped.count, 'row') : ''],
    ...skipped.examples.map(({ place, reason }) => ['', `${place}: ${reason}`]),
    ...warnings.slice(0, MAX_NAMES).map((warning) => ['warning', warning]),
    ...notes.slice(0, MAX_NAMES).map((note) => ['note', note]),
  ]
  const width = Math.min(process.stdout.columns || 120, 120) - 12
  const lines = rows.flatMap(([label = '', text]) =>
    text
      ? wrap(text, width).map(
          (line, index) =>
            `  ${paint(/warning|skipped/.test(label) ? 'yellow' : 'dim', (index ? '' : label).padEnd(9))} ${line}`,
        )
      : [],
  )
  return [paint('bold', plain(path)), ...lines].join('\n')
}

/** Many files of one folder that were read alike are shown as one. */
function grouped(files: FileReport[]): FileReport[] {
  const groups = new Map<string, FileReport[]>()
  for (const file of files) {
    const key = JSON.stringify(file.format ? [file.path.replace(/[^/\\]*$/, ''), file.format, file.columns] : file.path)
    if (!groups.get(key)?.push(file)) groups.set(key, [file])
  }
  return [...groups.values()].flatMap((group) => (group.length > MAX_FILES_APART ? mergeReports(group) : group))
}

export function printInspection(recording: Recording, { json }: { json?: boolean }): void {
  if (json) {
    for (const { range, ...file } of recording.files)
      console.log(jsonLine({ ...file, from: range && iso(range.fromMs), to: range && iso(range.toMs) }))
    return
  }
  const paint = painter()
  const { records, fromMs, toMs, suggestedWindowMs, skipped } = recording
  const total = `${counted(records, 'record')} from ${iso(fromMs)} to ${iso(toMs)}, ${counted(skipped.count, 'row')} skipped. Windows of ${suggestedWindowMs / 1000} s suit it.`
  console.log([...grouped(recording.files).map((file) => describe(file, paint)), total].join('\n\n'))
}

export async function printRecords(recording: Recording): Promise<void> {
  warnOfReading(recording)
  for await (const batch of recording.batches()) {
    const failed = await new Promise((resolve) => process.stdout.write(`${batch.map(jsonLine).join('\n')}\n`, resolve))
    if (failed) return
  }
}
