import { createHash } from 'node:crypto'
import type { Config } from '../../schemas/config/config.js'
import { parseLabels, spellLabels } from '../../schemas/labels.js'
import { resourceOf } from '../../schemas/resource.js'
import type { Resource, SpanDetail, TelemetryRecord } from '../../schemas/telemetry.js'
import { entry } from '../collections.js'
import { linesBesideFrames } from '../summaries/tracebacks.js'
import { isSecretName } from './secret-names.js'
import { ADDRESS_CREDENTIAL_RULES, ADDRESS_RULES, applyRules, PLACEHOLDER, type Rule, SECRET_RULES } from './secrets.js'

export const MAX_TEXT_CHARS = 4000
const MAX_NAME_CHARS = 500
const MAX_WORD_CHARS = 200
const MAX_PASSES = 8
const MAX_REMEMBERED = 50_000
const FINGERPRINT = / #[g-v]{8}$/

/** Cuts between words where it can, since half a secret no longer looks like one. */
function cut(text: string, maxChars: number): string {
  if (text.length <= maxChars) return text
  const space = text.lastIndexOf(' ', maxChars - 2)
  const kept = text.slice(0, space > maxChars - MAX_WORD_CHARS ? space + 1 : maxChars - 1)
  return `${kept.replace(/[\ud800-\udbff]$/, '')}…`
}

/** Repeats until nothing changes, because one replacement can expose another secret. That makes it idempotent. */
function scrub(original: string, rules: Rule[], maxChars: number): string {
  let text = cut(original, maxChars)
  for (let pass = 0; pass < MAX_PASSES; pass++) {
    const before = text
    text = cut(applyRules(text, rules), maxChars)
    if (text === before) break
  }
  return text
}

/** Spelt in letters, so that no rule takes it for a number. */
function fingerprint(text: string): string {
  const digest = createHash('sha256').update(text).digest().subarray(0, 8)
  return ` #${String.fromCharCode(...digest.map((byte) => 'g'.charCodeAt(0) + (byte & 15)))}`
}

/** A value that is changed gains a fingerprint of the original, so that different values stay different. */
function scrubValue(key: string, value: string, rules: Rule[]): string {
  const bare = value.replace(FINGERPRINT, '')
  const clean = rules.length && bare && isSecretName(key) ? '<secret>' : scrub(bare, rules, MAX_NAME_CHARS)
  return clean === bare ? value : clean + fingerprint(value)
}

/** The version is free text. The other fields are names that a diagnosis needs, and lose only an address's password. */
function resourceScrubber(rules: Rule[]): (resource: Resource) => Resource {
  const known = new WeakMap<Resource, Resource>()
  function scrubResource(resource: Resource): Resource {
    const changed = Object.entries(resource).flatMap(([field, value]) => {
      const clean = scrubValue('', value, field === 'version' ? rules : ADDRESS_CREDENTIAL_RULES)
      return clean === value ? [] : [[field, clean]]
    })
    return changed.length > 0 ? resourceOf({ ...resource, ...Object.fromEntries(changed) }) : resource
  }
  return (resource) => (rules.length > 0 ? entry(known, resource, () => scrubResource(resource)) : resource)
}

function scrubLabels(labels: string, rules: Rule[]): string {
  const pairs = parseLabels(labels)
  if (!pairs) return scrubValue('', labels, rules)
  const clean = [...pairs].map(([key, value]): [string, string] => [key, scrubValue(key, value, rules)])
  return clean.every(([key, value]) => pairs.get(key) === value) ? labels : spellLabels(clean)
}

function remembering(compute: (text: string) => string): (text: string) => string {
  const known = new Map<string, string>()
  return (text) => {
    let result = text && known.get(text)
    if (result === undefined) {
      if (known.size >= MAX_REMEMBERED) known.clear()
      result = compute(text)
      if (text.length <= MAX_NAME_CHARS) known.set(structuredClone(text), structuredClone(result))
    }
    return result
  }
}

function ruleFor(pattern: string): Rule {
  // Placeholders are matched first and kept, so that a pattern never eats what an earlier pass wrote.
  const kept = new RegExp(`^(?:${PLACEHOLDER}|)$`)
  return {
    hint: /./s,
    pattern: new RegExp(`${PLACEHOLDER}|(?:${pattern})`, 'g'),
    replace: (match) => (kept.test(match) ? match : '<redacted>'),
  }
}

const secretRules = ({ redaction }: Config): Rule[] =>
  redaction.enabled ? [...redaction.patterns.map(ruleFor), ...SECRET_RULES] : []

/** Removes secrets from text and cuts it. IP addresses stay. */
export function secretScrubber(config: Config, maxChars: number): (text: string) => string {
  const rules = secretRules(config)
  return remembering((text) => scrub(text, rules, maxChars))
}

/** Removes secrets and personal data, and cuts long text. It never changes a record in place, and is idempotent. */
export function redactor(config: Config): (record: TelemetryRecord) => TelemetryRecord {
  const nameRules = secretRules(config)
  const textRules = config.redaction.enabled ? [...nameRules, ...ADDRESS_RULES] : []
  const cleanName = remembering((name) => scrub(name, nameRules, MAX_NAME_CHARS))
  const cleanLabels = remembering((labels) => scrubLabels(labels, nameRules))
  const cleanProse = remembering((prose) => scrub(prose, textRules, MAX_NAME_CHARS))
  const cleanDetail = (detail: SpanDetail): SpanDetail => ({
    ...detail,
    error: cleanProse(detail.error),
    address: cleanName(detail.address),
    system: cleanName(detail.system),
    statement: cleanProse(detail.statement),
    queue: cleanName(detail.queue),
  })
  const cleanResource = resourceScrubber(nameRules)
  return (original) => {
    if (original.signal === 'dependency') return original
    const resource = cleanResource(original.resource)
    const record = resource === original.resource ? original : { ...original, resource }
    if (record.signal === 'span') {
      const operation = cleanName(record.operation)
      const peer = cleanName(record.peer)
      if (record.detail) return { ...record, operation, peer, detail: cleanDetail(record.detail) }
      return operation === record.operation && peer === record.peer ? record : { ...record, operation, peer }
    }
    if (record.signal === 'metric') {
      const labels = cleanLabels(record.labels)
      return labels === record.labels ? record : { ...record, labels }
    }
    // A long stack trace loses its frames before it is cut, since what was thrown may be on its last line.
    const isLong = record.text.length > MAX_TEXT_CHARS
    const text = scrub((isLong && linesBesideFrames(record.text).join('\n')) || record.text, textRules, MAX_TEXT_CHARS)
    return text === record.text ? record : { ...record, text }
  }
}
