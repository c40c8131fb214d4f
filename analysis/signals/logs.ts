import type { LogRow } from '../../schemas/summary.js'
import { Branch, best, groupBy, groupByParts, sumOf } from '../collections.js'
import { countOf } from '../summaries/sketch.js'
import type { Role } from './roles.js'
import type { Sheet } from './sheet.js'

const INFO_SEVERITY = 9
const WARNING_SEVERITY = 13
const ERROR_SEVERITY = 17
const ALARMING =
  /\b(abort|broken|cannot|corrupt|crash|deadlock|denied|error|exceed|exception|exhaust|fail|fatal|invalid|kill|overflow|panic|refus|reject|reset|retry|timed out|timeout|unable|unavailable|unreachable|still waiting|no space|read-?only)/gi

/** The stems of trouble in a log template. */
export const alarmingWords = (template: string): string[] => template.toLowerCase().match(ALARMING) ?? []

export function roleOf({ severity, template }: Pick<LogRow, 'severity' | 'template'>): Role {
  if (severity >= ERROR_SEVERITY) return 'error-log'
  if (severity > 0 && severity < INFO_SEVERITY) return 'log-line'
  return severity >= WARNING_SEVERITY || alarmingWords(template).length > 0 ? 'warning-log' : 'log-line'
}

/** Each template's share of its entity's activity: its lines, or its requests where it writes few lines. */
export function addLogs(sheet: Sheet): void {
  const { window, directory } = sheet
  // With no line from anybody, the logs were not collected.
  if (window.logs.length === 0) return
  const entityOf = (row: Pick<LogRow, 'service' | 'namespace' | 'cluster' | 'node'>): string =>
    row.service ? directory.workload(row) : row.node && directory.place('node', row.node)
  const roles = new Branch<Role>()
  function roleOfRow(row: LogRow): Role {
    const branch = roles.at(row.template).at(row.severity)
    branch.value ??= roleOf(row)
    return branch.value
  }
  const lines = groupBy(window.logs, entityOf)
  const operations = groupBy(window.operations, (row) => directory.workload(row))
  for (const entity of new Set([...lines.keys(), ...window.placements.map(entityOf)])) {
    if (!entity) continue
    const own = lines.get(entity) ?? []
    const requests = (operations.get(entity) ?? []).reduce((most, row) => Math.max(most, countOf(row.duration)), 1)
    const count = Math.max(
      requests,
      sumOf(own, (row) => row.count),
    )
    const whole = sheet.addWhole('log', entity, 'lines', count)
    for (const rows of groupByParts(own, (all, row) => all.at(row.template).at(roleOfRow(row)))) {
      const first = best(rows, (row) => -row.firstUs) as LogRow
      const role = roleOfRow(first)
      const isRoutine = role === 'log-line'
      sheet.add(
        {
          modality: 'log',
          entity,
          role,
          name: first.template,
          scale: 'share',
          unit: 'share',
          harmful: isRoutine ? 'both' : 'up',
          whole,
        },
        {
          value: sumOf(rows, (row) => row.count) / count,
          count,
          atMs: Math.floor(first.firstUs / 1000),
          sample: first.sample,
          traceId: first.traceId || undefined,
          pods: isRoutine
            ? undefined
            : [...groupBy(rows, (row) => row.instance)].map(([instance, same]) => ({
                instance,
                value: sumOf(same, (row) => row.count) / count,
                count,
              })),
        },
      )
    }
  }
}
