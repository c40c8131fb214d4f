const WRITTEN =
  /^(\d{4})-(\d\d)-(\d\d)[T ](\d\d):(\d\d):(\d\d)(?:\.(\d+))? ?(Z|[+-]\d\d:?\d\d)?(?: [A-Z]+)?(?: m=\S+)?$/

/** Seconds, milliseconds, microseconds and nanoseconds since 1970 differ in size for any date of this century. */
export function epochToUs(text: string): number {
  if (text.length === 19 && !text.includes('.')) return Number(text.slice(0, 16))
  const value = Number(text || Number.NaN)
  return Math.round(value < 1e11 ? value * 1e6 : value < 1e14 ? value * 1e3 : value < 1e17 ? value : value / 1e3)
}

export function writtenToUs(text: string): number {
  const [, year, month, day, hour, minute, second, fraction = '', zone = 'Z'] = WRITTEN.exec(text) ?? []
  return (
    Date.parse(`${year}-${month}-${day}T${hour}:${minute}:${second}${zone}`) * 1000 +
    Number(fraction.padEnd(6, '0').slice(0, 6))
  )
}
