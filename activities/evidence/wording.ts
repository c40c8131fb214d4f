import type { Deviation } from '../../analysis/deviations/deviation.js'
import type { Role } from '../../analysis/signals/roles.js'
import type { Evidence } from '../../schemas/diagnosis.js'
import type { Signal } from '../../schemas/series.js'

const BYTE_UNITS = ['B', 'KiB', 'MiB', 'GiB', 'TiB']
const MAX_QUOTED = 200
const digits = new Intl.NumberFormat('en-US', { maximumSignificantDigits: 3 })
const compact = new Intl.NumberFormat('en-US', { maximumSignificantDigits: 3, notation: 'compact' })

/** Three significant digits, in the unit that reads best. */
export function quantity(value: number, unit: string): string {
  if (unit === 'share') return `${digits.format(Math.round(value * 1000) / 10)}%`
  if (unit === 'ms' && value >= 1000) return quantity(value / 1000, 's')
  if (unit === 's' && value < 1) return quantity(value * 1000, 'ms')
  if (unit === 'By/s') return `${quantity(value, 'By')}/s`
  if (unit === 'By' || unit === 'bytes') {
    const power = Math.min(BYTE_UNITS.length - 1, Math.floor(Math.log2(Math.max(1, value)) / 10))
    return `${digits.format(value / 1024 ** power)} ${BYTE_UNITS[power]}`
  }
  const number = (Math.abs(value) >= 1e6 ? compact : digits).format(value)
  const shown = unit.replace(/\{.*\}|^1(?!\d)/, '')
  return shown && !shown.startsWith('/') ? `${number} ${shown}` : number + shown
}

const TIME_STAMP = /^\W?\d[\d:.,+TZ/ -]{7,}(UTC)?\W?\s*(\[\d+\]\s*)?/
const TRACE_IDS = /\[?\b(trace|span)[ _-]?id\W{1,3}[\da-f]{8,}\]?/gi
const EXCEPTION = /[\w.$]*(Error|Exception): /

/** A message without its time stamp and trace ids. A long one keeps its exception, and failing that both its ends. */
function quoted(sample: string): string {
  const text = sample.replace(TIME_STAMP, '').replace(TRACE_IDS, '').replace(/\s+/g, ' ').trim()
  if (text.length <= MAX_QUOTED) return `"${text}"`
  const from = Math.max(0, text.search(EXCEPTION))
  const rest = text.slice(from)
  const shown = rest.length > MAX_QUOTED ? `${rest.slice(0, MAX_QUOTED * 0.6)}…${rest.slice(-MAX_QUOTED * 0.4)}` : rest
  return `"${from ? '…' : ''}${shown}"`
}

/** Whether a fact's text has its sample in it already, whole or shortened. */
export const quotesSample = ({ text, sample = '' }: Pick<Evidence, 'text' | 'sample'>): boolean =>
  text.includes(sample) || text.includes(quoted(sample))

/** The requests that a signal is of, as in "calls from web to cart". */
function requestsOf({ modality, name, caller, entity, operation }: Signal): string {
  if (caller) return `${operation ? `"${operation}" ` : ''}calls from ${caller} to ${entity}`
  return modality === 'metric' ? 'requests' : `"${name}" requests`
}

type Sentence = (deviation: Deviation, from: string, to: string) => string | undefined

const moved = (subject: string, { direction }: Deviation, from: string, to: string): string =>
  `${subject} ${direction === 'up' ? 'rose' : 'fell'} from ${from} to ${to}`

const withSample = (text: string, { sample }: Deviation): string => (sample ? `${text}: ${quoted(sample)}` : text)

const shareThat =
  (happened: string): Sentence =>
  (deviation, from, to) => {
    const { signal } = deviation
    if (signal.scale !== 'share' || signal.label) return undefined
    if (signal.guessed && !signal.caller && !signal.whole)
      return moved(`the failure rate in ${signal.name}`, deviation, from, to)
    return withSample(`${to} of ${requestsOf(signal)} ${happened} (usually ${from})`, deviation)
  }

const timeThat =
  (happens: (time: string, signal: Signal) => string): Sentence =>
  (deviation, from, to) => {
    const { signal } = deviation
    if (signal.modality === 'metric' && (signal.label || (signal.guessed && !signal.tail))) return undefined
    const text = `${signal.tail ? 'the slowest ' : ''}${requestsOf(signal)} ${happens(to, signal)} (usually ${from})`
    return signal.system ? withSample(text, deviation) : text
  }

const sequence: Sentence = ({ signal: { name, role, step } }, from, to) => {
  const [does, did] = role === 'log-sequence' ? ['log', 'logging'] : ['call', 'calling']
  const then = step?.next ? `${does} "${step.next}"` : 'stop'
  const when = step?.after ? `after ${did} "${step.after}"` : step?.next ? 'first' : `without ${did} anything`
  return `${to} of "${name}" requests ${then} ${when} (usually ${from})`
}

const logLine: Sentence = (deviation, from, to) => {
  const { signal, sample = signal.name, isNew, observed, direction, baseline } = deviation
  const kind = signal.role === 'error-log' ? 'error' : signal.role === 'warning-log' ? 'warning' : 'line'
  if (isNew) return `a new ${kind} was logged ${observed === 1 ? 'once' : `${observed} times`}: ${quoted(sample)}`
  if (direction === 'down') return `the line ${quoted(signal.name)} fell from ${from} to ${to} of its log`
  if (baseline === 0) return `it logs a new ${kind}: ${quoted(sample)}`
  return `this ${kind} rose from ${from} to ${to} of its log: ${quoted(sample)}`
}

const rate: Sentence = (deviation, from, to) =>
  deviation.signal.guessed && deviation.signal.unit !== '/s'
    ? undefined
    : moved(requestsOf({ ...deviation.signal, modality: 'metric' }), deviation, from, to)

const SENTENCES: Partial<Record<Role, Sentence>> = {
  errors: shareThat('fail'),
  'no-answer': shareThat('get no answer'),
  rejected: shareThat('are refused'),
  'missing-telemetry': ({ signal }, _, to) =>
    `${to} of ${requestsOf(signal)} succeed with no span from ${signal.entity}`,
  duration: timeThat((time) => `take ${time}`),
  latency: timeThat((time) => `take ${time}`),
  'self-time': timeThat((time, { entity }) => `spend ${time} in ${entity} itself`),
  'wire-time': timeThat((time) => `spend ${time} on the network`),
  pool: ({ signal }, from, to) =>
    signal.caller &&
    `${signal.tail ? 'at worst, ' : ''}${signal.caller} waits ${to} for a connection to ${signal.entity} (usually ${from})`,
  consumption: ({ signal }, from, to) => `it takes ${to} of the messages from "${signal.name}" (usually ${from})`,
  reporting: () => 'it stopped sending metrics while others went on',
  traffic: rate,
  'call-rate': rate,
  'call-sequence': sequence,
  'log-sequence': sequence,
  'error-log': logLine,
  'warning-log': logLine,
  'log-line': logLine,
}

/** The catalogue's words for a metric, with the labels that say which of its things is meant. */
function subjectOf({ name, label, caller, entity }: Signal): string {
  const which = /\{(.*)\}$/.exec(name)?.[1]
  return (
    (label ? `${label}${which ? ` (${which})` : ''}` : name) + (caller && !which ? ` from ${caller} to ${entity}` : '')
  )
}

/** One deviation as a sentence with no capital and no full stop. */
export function describe(deviation: Deviation): string {
  const { signal, baseline, observed, sample = signal.name, note } = deviation
  if (signal.modality === 'event') {
    return observed > 1 && signal.role !== 'missing-telemetry' ? `${sample} (and ${observed - 1} more like it)` : sample
  }
  const [from, to] = [quantity(baseline, signal.unit), quantity(observed, signal.unit)]
  const text = SENTENCES[signal.role as Role]?.(deviation, from, to) ?? moved(subjectOf(signal), deviation, from, to)
  return note ? `${text}, ${note}` : text
}
