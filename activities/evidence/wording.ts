import type { Deviation } from '../../analysis/deviations/deviation.js'
import type { Signal } from '../../analysis/series/signal.js'

const BYTE_UNITS = ['B', 'KiB', 'MiB', 'GiB', 'TiB']
const digits = new Intl.NumberFormat('en-US', { maximumSignificantDigits: 3 })
const compact = new Intl.NumberFormat('en-US', { maximumSignificantDigits: 3, notation: 'compact' })

/** Three significant digits, in the unit that reads best. */
export function quantity(value: number, unit: string): string {
  if (unit === 'share') return `${digits.format(Math.round(value * 1000) / 10)}%`
  if (unit === 'ms' && value >= 1000) return quantity(value / 1000, 's')
  if (unit === 's' && value < 1) return quantity(value * 1000, 'ms')
  if (unit === 'By' || unit === 'bytes') {
    const power = Math.min(BYTE_UNITS.length - 1, Math.floor(Math.log2(Math.max(1, value)) / 10))
    return `${digits.format(value / 1024 ** power)} ${BYTE_UNITS[power]}`
  }
  const number = (Math.abs(value) >= 1e6 ? compact : digits).format(value)
  const shown = unit.replace(/\{.*\}|^1(?!\d)/, '')
  return shown && !shown.startsWith('/') ? `${number} ${shown}` : number + shown
}

function sequenceSubject({ name, role, step }: Signal): string {
  const [does, did] = role === 'log-sequence' ? ['log', 'logging'] : ['call', 'calling']
  const then = step?.next ? `${does} "${step.next}"` : 'end'
  const when = step?.after ? `after ${did} "${step.after}"` : step?.next ? 'first' : `without ${did} anything`
  return `the share of "${name}" spans that ${then} ${when}`
}

function subjectOf(signal: Signal): string {
  const { name, role, caller, modality } = signal
  if (signal.step) return sequenceSubject(signal)
  if (modality === 'metric') return role === 'errors' && signal.scale === 'share' ? `the failure rate in ${name}` : name
  if (modality === 'log') return `the share of ${role === 'error-log' ? 'error' : 'log'} line "${name}"`
  const what = caller === undefined ? `"${name}"` : `calls ${name}`
  if (role === 'self-time') return `median time spent in ${what} itself`
  if (role === 'wire-time') return `median time on the wire for ${what}`
  if (role === 'errors') return `the failure rate of ${what}`
  if (role === 'no-answer') return `the share of ${what} that failed with no answer`
  return role === 'call-rate' ? `the rate of ${what}` : `median duration of ${what}`
}

export function describe({ signal, direction, baseline, observed }: Deviation): string {
  if (signal.modality === 'event')
    return observed > 1 ? `${signal.name} (and ${observed - 1} more like it)` : signal.name
  if (signal.role === 'reporting') return 'it stopped sending metrics while others went on'
  const verb = direction === 'up' ? 'rose' : 'fell'
  return `${subjectOf(signal)} ${verb} from ${quantity(baseline, signal.unit)} to ${quantity(observed, signal.unit)}`
}
