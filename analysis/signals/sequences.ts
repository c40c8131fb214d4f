import { groupBy, sumOf } from '../collections.js'
import { keyOf } from '../summaries/merge.js'
import type { Sheet } from './sheet.js'

/** Of the spans that reached a step, the share that went on to each next one. A change in traffic leaves it alone. */
export function addSequences(sheet: Sheet): void {
  const { window, directory } = sheet
  const byStep = groupBy(window.sequences, (row) => keyOf(directory.workload(row), row.operation, row.of, row.after))
  for (const rows of byStep.values()) {
    const [{ operation: name, of, after }] = rows as [(typeof rows)[number]]
    const entity = directory.workload(rows[0] ?? { service: '' })
    const [modality, role] = of === 'logs' ? (['log', 'log-sequence'] as const) : (['trace', 'call-sequence'] as const)
    const count = sumOf(rows, (row) => row.count)
    const whole = sheet.addWhole(modality, entity, keyOf(name, after), count)
    for (const [next, same] of groupBy(rows, (row) => row.next)) {
      sheet.add(
        { modality, entity, role, name, scale: 'share', unit: 'share', harmful: 'both', step: { after, next }, whole },
        { value: sumOf(same, (row) => row.count) / count, count, traceId: same[0]?.traceId },
        keyOf(after, next),
      )
    }
  }
}
