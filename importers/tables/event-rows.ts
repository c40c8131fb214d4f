import { resourceOf } from '../../schemas/resource.js'
import type { EventRecord } from '../../schemas/telemetry.js'
import { cellAt } from '../../streams/ingest/fields/field-names.js'
import { attributesIn, parseObject } from '../../streams/ingest/meaning/attributes.js'
import { kubernetesEventIn, kubernetesRecord } from '../../streams/ingest/meaning/kubernetes-events.js'
import { ownerByLabels } from '../../streams/ingest/meaning/prometheus.js'
import { BrokenRow, quoted } from '../intake.js'
import { type Columns, most, namedOwnerColumns, ownerColumns, type RowReader } from './columns.js'
import { timeColumn } from './time-column.js'

const KINDS: [RegExp, EventRecord['kind']][] = [
  [/^(deploy(ment|ed)?|release|rollout)$/i, 'deploy'],
  [/^rollback$/i, 'rollback'],
  [/^scale$/i, 'scale'],
  [/^restart(ed)?$/i, 'restart'],
  [/^oom(killed)?$/i, 'oom'],
  [/^alert$/i, 'alert'],
  [/^(change|config(uration)?([ _-]?change)?|flag)$/i, 'change'],
]

const kindOf = (cell: string): EventRecord['kind'] | undefined => KINDS.find(([name]) => name.test(cell))?.[1]

// Each of these gives undefined if the table is something else.

/** A list of deploys, restarts and other changes. */
export function eventRows(columns: Columns): RowReader | undefined {
  const kindIndex = columns
    .candidates('event')
    .find((index) => most(columns.cells(index), (cell) => kindOf(cell) !== undefined))
  if (kindIndex === undefined || columns.has('value')) return undefined
  columns.claim('event', kindIndex)
  const timeOf = timeColumn(columns, 'time')
  const versions = columns.candidates('version')
  const ownerOf = ownerColumns(columns)
  const texts = columns.has('text')
    ? [columns.claim('text')]
    : [...new Set([...versions, ...columns.unclaimed()])]
        .sort((a, b) => a - b)
        .map((index) => columns.claim('text', index))
  return (row) => {
    const kind = kindOf(cellAt(row, kindIndex))
    if (!kind) throw new BrokenRow(`${quoted(cellAt(row, kindIndex))} is not deploy, change, restart, oom or alert`)
    const text =
      texts
        .map((index) => cellAt(row, index))
        .filter(Boolean)
        .join(' ') || cellAt(row, kindIndex)
    columns.intake.add({ signal: 'event', timeUs: timeOf(row), resource: ownerOf(row), kind, text })
  }
}

/** A column that holds whole Kubernetes events as JSON. */
export function kubernetesEventRows(columns: Columns): RowReader | undefined {
  const isEvent = (cell: string): boolean =>
    /"(involvedObject|regarding)"/.test(cell) && kubernetesEventIn(parseObject(cell)) !== undefined
  const index = columns.unclaimed().find((at) => most(columns.cells(at).slice(0, 5), isEvent))
  if (index === undefined) return undefined
  columns.claim('event', index)
  return (row) => {
    const event = kubernetesEventIn(parseObject(cellAt(row, index)))
    if (!event) throw new BrokenRow('it holds no Kubernetes event')
    columns.intake.add(kubernetesRecord(event, columns.timeParser.read(event.time)))
  }
}

/** Alerts as a monitor exports them. Those that only say it is over are left out. */
export function alertRows(columns: Columns): RowReader | undefined {
  const [subject = -1] = columns.candidates('alert')
  if (
    subject < 0 ||
    columns.isNumeric(subject) ||
    columns.has('value') ||
    !(columns.has('level') || columns.has('status'))
  )
    return undefined
  columns.claim('text', subject)
  const timeOf = timeColumn(columns, 'time')
  const ownerOf = namedOwnerColumns(columns)
  const [status, labels] = [columns.claim('status'), columns.claim('resource')]
  return (row) => {
    if (/^(resolved|recovered|ok|closed)$/i.test(cellAt(row, status))) return
    const resource = ownerOf(row) ?? ownerByLabels(attributesIn(cellAt(row, labels))) ?? resourceOf({})
    columns.intake.add({ signal: 'event', timeUs: timeOf(row), resource, kind: 'alert', text: cellAt(row, subject) })
  }
}
