import { Branch } from '../../analysis/collections.js'
import type { SpanSite } from '../../schemas/telemetry.js'

const MAX_INTERNED = 100_000
let interned = new Branch<SpanSite[]>()
let count = 0

/** The same object for spans that are alike, so that what follows from a site is worked out once. */
export function siteOf({ operation, kind, failed, peer, detail, linked }: SpanSite): SpanSite {
  let branch = interned.at(operation).at(peer)
  if (detail) branch = branch.at(Object.values(detail).join('\u001f'))
  branch.value ??= []
  for (const known of branch.value)
    if (known.kind === kind && known.failed === failed && known.linked === linked) return known
  const site = { operation, kind, failed, peer, detail, linked }
  branch.value.push(site)
  if (++count > MAX_INTERNED) [interned, count] = [new Branch(), 0]
  return site
}
