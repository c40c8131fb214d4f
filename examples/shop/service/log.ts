import { logs, SeverityNumber } from '@opentelemetry/api-logs'

/** The SDK links the line to the active span. */
export function log(level: 'INFO' | 'WARN' | 'ERROR', body: string): void {
  logs.getLogger('shop').emit({ severityText: level, severityNumber: SeverityNumber[level], body })
}
