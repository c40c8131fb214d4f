const PAIR = /([^=",]*)=("(?:[^"\\]|\\.)*")(?:,|$)/gy

/** The one spelling of a series' attributes, as Prometheus writes them: `code="200",method="GET"`. */
export function spellLabels(pairs: Iterable<readonly [string, string]>): string {
  return [...pairs]
    .sort(([a], [b]) => (a < b ? -1 : a > b ? 1 : 0))
    .map(([key, value]) => `${key.replace(/[=",]/g, '_')}=${JSON.stringify(value)}`)
    .join(',')
}

/** The pairs of `key="value",…`, or undefined if the text is anything else. */
export function parseLabels(labels: string): Map<string, string> | undefined {
  const matches = [...labels.matchAll(PAIR)]
  if (matches.reduce((length, [pair]) => length + pair.length, 0) < labels.length) return undefined
  try {
    return new Map(matches.map(([, key = '', value = '']) => [key.trim(), JSON.parse(value)]))
  } catch {
    return undefined
  }
}
