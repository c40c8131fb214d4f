import type { Config } from '../../schemas/config/config.js'
import type { TelemetryRecord } from '../../schemas/telemetry.js'

const EMAIL = /(?<![\w.+-])[\w.+-]{1,64}@[\w-]{1,63}(?:\.[\w-]{1,63})+/g

export function redactor(_config: Config): (record: TelemetryRecord) => TelemetryRecord {
  return (record) => ('text' in record ? { ...record, text: record.text.replace(EMAIL, '<email>') } : record)
}
