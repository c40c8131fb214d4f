// What record.mjs notes of the release, and the tests note of today's build.

export const ENVIRONMENT = 'demo'

/** Every command, with its arguments, flags and their choices, one line each. */
export function commandLines(command, path = command.name()) {
  const withChoices = (line, { argChoices = [] }) => [line, ...argChoices.map((choice) => `${line} = ${choice}`)]
  const takes = ({ required, optional }) => (required || optional ? ' VALUE' : '')
  return [
    path,
    ...command.registeredArguments.flatMap((argument, index) => withChoices(`${path} #${index + 1}`, argument)),
    ...command.options.flatMap((option) => withChoices(`${path} ${option.long}${takes(option)}`, option)),
    ...command.commands.flatMap((inner) => commandLines(inner, `${path} ${inner.name()}`)),
  ]
}

/** Each service's numbers of spans, metric points and log lines in some windows. */
export function countsByService(windows) {
  const counts = {}
  function add(service, kind, count) {
    counts[service] ??= { spans: 0, points: 0, lines: 0 }
    counts[service][kind] += count
  }
  for (const { operations, metrics, logs } of windows) {
    for (const { service, duration } of operations) for (const count of duration.counts) add(service, 'spans', count)
    for (const { service, points } of metrics) add(service, 'points', points)
    for (const { service, count } of logs) add(service, 'lines', count)
  }
  return counts
}

/** Uses every route. Gives each one's status, content type and top-level JSON fields. */
export async function callRoutes(url, incidentId) {
  const answers = {}
  async function call(method, route, body, { type = 'application/json', id = incidentId, headers: more } = {}) {
    const headers = body === undefined ? {} : { 'content-type': type, ...more }
    const sent = type === 'application/json' ? JSON.stringify(body) : body
    const response = await fetch(url + route.replace(':id', id), { method, headers, body: sent, redirect: 'manual' })
    const contentType = response.headers.get('content-type')?.split(';')[0] ?? ''
    const json = contentType === 'application/json' ? await response.json() : {}
    const fields = Object.fromEntries(Object.keys([json].flat().at(-1) ?? {}).map((field) => [field, true]))
    answers[`${method} ${route}`] = { status: response.status, contentType, fields }
    return json
  }
  const form = { type: 'application/x-www-form-urlencoded' }
  const silence = { environment: ENVIRONMENT, component: 'reports', duration: '1h' }
  const [first, second] = [await call('POST', '/api/silences', silence), await call('POST', '/api/silences', silence)]
  await call('POST', '/silences', String(new URLSearchParams(silence)), form)
  await call('DELETE', '/api/silences/:id', undefined, { id: first.id })
  await call('POST', '/silences/:id/lift', '', { ...form, id: second.id })
  await call('POST', '/incidents/:id/feedback', 'judgement=confirmed', form)
  await call('POST', '/api/incidents/:id/feedback', { judgement: 'confirmed', note: 'Rolled back.' })
  await call('POST', '/api/alerts', { version: '4', alerts: [] })
  await call('POST', '/v1/traces', { resourceSpans: [] })
  await call('POST', '/v1/metrics', { resourceMetrics: [] })
  await call('POST', '/v1/logs', { resourceLogs: [] })
  const snappy = { type: 'application/x-protobuf', headers: { 'content-encoding': 'snappy' } }
  await call('POST', '/api/v1/write', Buffer.from([0]), snappy)
  await call('POST', '/api/events', { service: 'reports', environment: ENVIRONMENT, text: 'Deployed 1.2.3.' })
  const pages = ['/', '/status', '/silences', '/incidents/:id', '/incidents/:id/report']
  const api = ['status', 'incidents', 'incidents/:id', 'incidents/:id/feedback', 'silences', 'alerts']
  for (const route of [...pages, ...api.map((name) => `/api/${name}`), '/healthz', '/readyz', '/metrics']) {
    await call('GET', route)
  }
  return answers
}
