import { mergeRows } from '../../analysis/summaries/merge.js'
import type { LogRow } from '../../schemas/summary.js'
import type { LogRecord } from '../../schemas/telemetry.js'
import { logTemplate, severityInText } from './templates.js'

const SAMPLE_CHARS = 400

export interface TemplatedLog extends LogRecord {
  template: string
}

export function templated(log: LogRecord): TemplatedLog {
  return {
    ...log,
    severity: log.severity || severityInText(log.text),
    template: logTemplate(log.text),
    // Cutting by code point would be slower; a split pair is dropped instead, so that the text survives UTF-8.
    text: log.text
      .slice(0, SAMPLE_CHARS)
      .replace(/[\ud800-\udbff]$/, '')
      .trim(),
  }
}

export function logRows(logs: readonly TemplatedLog[]): LogRow[] {
  return mergeRows(
    'logs',
    logs.map(
      ({ resource: { service, namespace, cluster, instance, node }, template, severity, timeUs, text, traceId }) => ({
        service,
        namespace,
        cluster,
        instance,
        node,
        template,
        severity,
        count: 1,
        firstUs: timeUs,
        sample: text,
        traceId,
      }),
    ),
  )
}
