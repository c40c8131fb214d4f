/** How requests ended: `unanswered` ones got no reply from the callee itself, and `rejected` ones were turned away. */
export type Outcome = 'ok' | 'failed' | 'unanswered' | 'rejected'

/** A 404 says nothing of either end, and a 499 is a caller that has given up. */
const HARMLESS_STATUSES = [404, 410, 499]

export const isRejection = (status: number): boolean =>
  status >= 400 && status < 500 && !HARMLESS_STATUSES.includes(status)

// The first match wins.
const OUTCOMES: [Outcome, RegExp][] = [
  // Envoy's flags for no healthy upstream, a failed or ended connection, and no route; and its code for no response.
  ['unanswered', /\bresponse_flags="[^"]*\b(UH|UF|UC|NR|NC)\b|\bresponse_code="0"/],
  ['failed', /(?:status|code|code_class)"?[=:]"?(?:5\d\d\b|5xx|5"(?<=class="5")|(?:STATUS_CODE_)?ERROR)/i],
  ['rejected', /(?:status|code)"?[=:]"?(?:40[013]|429|unauthenticated|permission_?denied|resource_?exhausted)\b/i],
  ['ok', /(?:status|code)"?[=:]"?4\d\d\b|\berror[._]type="4\d\d"/i],
  ['failed', /\berror[._]type\b|\b(?:outcome|result|classification)"?[=:]"?(?:SERVER_)?(?:ERROR|FAIL)/i],
  // The gRPC codes that blame the server, by number and by name.
  [
    'failed',
    /\b(?:grpc|rpc)[\w.]*(?:status|code)"?[=:]"?(?:2|4|1[2-5]|unknown|deadline_?exceeded|unimplemented|internal|unavailable|data_?loss)\b/i,
  ],
]

/** What a request metric's labels say of those requests. */
export const outcomeOf = (labels: string): Outcome => OUTCOMES.find(([, pattern]) => pattern.test(labels))?.[0] ?? 'ok'
