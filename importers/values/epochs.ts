/** How many microseconds a bare epoch counts in. For any date of this century, its size tells. */
export function epochUnitUs(epoch: number): number {
  return epoch < 1e11 ? 1e6 : epoch < 1e14 ? 1e3 : epoch < 1e17 ? 1 : 1e-3
}

/** Nanoseconds overflow a double, so the last three digits are left out. This is also much faster than `Number`. */
function nanosToUs(text: string): number {
  let us = 0
  for (let at = 0; at < text.length; at++) {
    const digit = text.charCodeAt(at) - 48
    if (digit < 0 || digit > 9) return Number.NaN
    if (at < text.length - 3) us = us * 10 + digit
  }
  return us
}

/** Reads an epoch in s, ms, µs or ns, also as a spreadsheet groups its digits. NaN for anything else. */
export function epochToUs(text: string): number {
  const exact = text.length === 19 ? nanosToUs(text) : Number.NaN
  if (exact >= 1e15) return exact
  let epoch = Number(text || Number.NaN)
  if (Number.isNaN(epoch)) {
    const [, whole, , fraction = '0'] = /^(\d{1,3}([,.'’\s])\d{3}(?:\2\d{3})+|\d{9,})(?:[.,](\d+))?$/.exec(text) ?? []
    epoch = Number(`${whole?.replace(/\D/g, '')}.${fraction}`)
  }
  return Math.round(epoch * epochUnitUs(epoch))
}
