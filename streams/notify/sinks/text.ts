import { unique } from '../../../analysis/collections.js'
import type { Notification } from '../../../schemas/alert-notification.js'
import { blamed, type Diagnosis } from '../../../schemas/diagnosis.js'

const MAX_FACTS = 3
const MAX_STEPS = 4
const WORD_JOINER = '\u2060'

/** Cuts to so many bytes of UTF-8, which fits a limit in characters too, however those are counted. */
export function cut(text: string, maxBytes: number): string {
  if (Buffer.byteLength(text) <= maxBytes) return text
  const kept = Buffer.from(text).subarray(0, maxBytes - Buffer.byteLength('…'))
  return `${kept.toString().replace(/\ufffd+$/, '')}…`
}

/** One line that mentions nobody. */
export function oneLine(text: string): string {
  return text.replace(/[\p{Cc}\p{Bidi_Control}]+/gu, ' ').replace(/@(?=channel|here|everyone|all)/gi, `@${WORD_JOINER}`)
}

/** For sinks that pass text on to chats and emails unescaped: nothing in it opens a tag, a mention or a link. */
export function inert(text: string): string {
  return oneLine(text)
    .replace(/<(?=[!@#/a-z])/gi, '‹')
    .replaceAll('](', '] (')
}

export function title({ kind, harm, status, causes: [cause], environment }: Diagnosis): string {
  if (kind === 'blind') return harm ?? `No telemetry (${environment})`
  const what = status === 'diagnosed' && cause ? `${blamed(cause)}: ${cause.type}` : 'Incident with no clear cause'
  return `${what} (${environment})`
}

/** What users met, without the cause. */
export function harmTitle(diagnosis: Diagnosis): string {
  const { kind, harm, chain, environment } = diagnosis
  if (kind === 'blind') return title(diagnosis)
  const impact = chain.find(({ stage }) => stage === 'impact')
  const what =
    harm?.replace(/\.$/, '') ?? (impact ? `${impact.component}: ${impact.text}` : 'Faultline opened an incident')
  return `${what} (${environment})`
}

/** The evidence for the cause; with no clear cause, the data that was missing. */
export function facts({ status, causes: [cause], evidence, missing }: Diagnosis): string[] {
  if (status === 'inconclusive') return missing.slice(0, MAX_FACTS)
  const cited = evidence.filter(({ id }) => cause?.evidence.includes(id))
  return cited.slice(0, MAX_FACTS).map(({ component, text }) => `${component}: ${text}`)
}

export const nextSteps = (diagnosis: Diagnosis): string[] => diagnosis.nextSteps?.slice(0, MAX_STEPS) ?? []

export function confidenceOf({ causes: [cause], correction }: Diagnosis): string {
  if (correction) return "a person's word"
  return cause ? `${Math.round(cause.confidence * 100)}%` : 'none'
}

export function alertList({ alerts }: Notification): string {
  const named = alerts.map(({ alert, component, role }) => {
    const about = [component, role === 'unknown' ? '' : role].filter(Boolean).join(', ')
    return `${alert.labels.alertname ?? 'alert'}${about && ` (${about})`}`
  })
  return unique(named).join(', ')
}
