/** The one spelling of a series' attributes, as Prometheus writes them: `code="200",method="GET"`. */
export function spellLabels(pairs: Iterable<readonly [string, string]>): string {
  return [...pairs]
    .sort(([a], [b]) => (a < b ? -1 : a > b ? 1 : 0))
    .map(([key, value]) => `${key}=${JSON.stringify(value)}`)
    .join(',')
}
