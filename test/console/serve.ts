import { onTestFinished, vi } from 'vitest'
import { createActivities } from '../../activities/activities.js'
import type { Access } from '../../console/access.js'
import { apiRoutes } from '../../console/routes/api.js'
import { pageRoutes } from '../../console/routes/pages.js'
import { createConsole } from '../../console/server.js'
import { readTokens } from '../../console/tokens.js'
import { Config } from '../../schemas/config/config.js'
import { openStore } from '../../store/store.js'
import { reflect } from '../../workflows/reflect.js'
import { fullDiagnosis, ONSET_MS } from './diagnosis.js'

export const INCIDENT = '/incidents/a1b2c3d4e5'

export const withToken = (token?: string): Access => ({ tokens: readTokens({ FAULTLINE_TOKEN: token }) })

/** The console on a store that holds one incident, with a clock to set. Reflection waits for `finishReflection`. */
export async function serveConsole(access: Access = {}, diagnosis = fullDiagnosis(), settings = {}) {
  const store = await openStore(':memory:')
  await store.diagnoses.put(diagnosis)
  const clock = { nowMs: ONSET_MS }
  const config = Config.parse(settings)
  const accept = vi.fn(async () => {})
  const context = {
    store,
    config,
    windowMs: 60_000,
    waitingFor: () => [],
    reflect: vi.fn(async () => {}),
    now: () => clock.nowMs,
  }
  const server = createConsole({ ...context, accept, access, plugins: [apiRoutes(context), pageRoutes(context)] })
  onTestFinished(() => server.close().then(store.close))
  return {
    server,
    store,
    clock,
    accept,
    reflect: context.reflect,
    finishReflection: () => reflect(createActivities({ store, config, publish: async () => {} }), diagnosis.incidentId),
    get: (url: string, headers = {}) => server.inject({ url, headers }),
    submit: (url: string, fields: Record<string, string>, headers = {}) =>
      server.inject({
        method: 'POST',
        url,
        payload: String(new URLSearchParams(fields)),
        headers: { accept: 'text/html', ...headers, 'content-type': 'application/x-www-form-urlencoded' },
      }),
    post: (url: string, payload: object | string, headers = {}) =>
      server.inject({ method: 'POST', url, payload, headers }),
  }
}
