import type { Config } from '../../schemas/config/config.js'
import { resourceOf } from '../../schemas/resource.js'
import { redactor } from './redact.js'

/** A note is kept and quoted later, so it is redacted as a log line is. */
export function redactNote(text: string | undefined, config: Config): string | undefined {
  if (!text) return undefined
  const resource = resourceOf({})
  const record = redactor(config)({ signal: 'event', timeUs: 1, resource, kind: 'change', text })
  return 'text' in record ? record.text : undefined
}
