import { type LinkFields, PLACEHOLDER } from '../../../schemas/config/console.js'
import { blamed, type Diagnosis, type Evidence } from '../../../schemas/diagnosis.js'

/** So that the other tool shows some of the calm before and after. */
const MARGIN_MS = 300_000

/** Fills in one of the configured templates, each of which is known to begin with a fixed http or https host. */
export function linkTo(template: string, evidence: Evidence, { environment, asOf, resolvedAt }: Diagnosis): string {
  const fromMs = Date.parse(evidence.since) - MARGIN_MS
  const toMs = Date.parse(resolvedAt ?? asOf) + MARGIN_MS
  const fields: LinkFields = {
    service: blamed(evidence),
    component: evidence.component,
    environment,
    signal: evidence.signal,
    traceId: evidence.traceId ?? '',
    from: new Date(fromMs).toISOString(),
    to: new Date(toMs).toISOString(),
    fromMs: String(fromMs),
    toMs: String(toMs),
  }
  // The round trip through bytes mends half a surrogate pair, on which encodeURIComponent would throw.
  const encoded = (value: string): string => encodeURIComponent(Buffer.from(value).toString())
  return template.replace(PLACEHOLDER, (_, name: keyof LinkFields) => encoded(fields[name]))
}
