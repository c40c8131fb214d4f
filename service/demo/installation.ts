import { writeFile } from 'node:fs/promises'
import { join } from 'node:path'
import { fileURLToPath } from 'node:url'
import { stringify } from 'yaml'
import { TOKEN_VARIABLES } from '../../console/tokens.js'
import { findOverrides } from '../../io/config-overrides.js'
import { keepLocal, type Lifetime } from '../lifetime.js'
import { startLocalKafka } from '../local/kafka.js'
import { freePort, LOOPBACK, startService } from '../local/service.js'
import { startLocalTemporal } from '../local/temporal.js'

const MAIN = fileURLToPath(new URL('../../cli/main.js', import.meta.url))

/** Starts Kafka, Temporal and `faultline run` in a home of their own, with short windows. Gives the console's URL. */
export async function startInstallation(lifetime: Lifetime, home: string, wantedPort?: number): Promise<string> {
  const [broker, address] = await lifetime.during(
    Promise.all([
      keepLocal(lifetime, 'Kafka', startLocalKafka(join(home, 'kafka'))),
      keepLocal(lifetime, 'Temporal', startLocalTemporal(join(home, 'temporal'))),
    ]),
  )
  const kafka = { brokers: [broker], partitions: 1, lateness: '4s', idleTimeout: '5s' }
  await writeFile(join(home, 'config.yaml'), stringify({ window: '5s', kafka, temporal: { address } }))
  const variables = [...findOverrides(process.env).map(({ variable }) => variable), ...Object.keys(TOKEN_VARIABLES)]
  const unset = Object.fromEntries(variables.map((variable) => [variable, '']))
  const starting = startService('Faultline', join(home, 'faultline.log'), async () => {
    const port = wantedPort || (await freePort())
    return {
      address: `${LOOPBACK}:${port}`,
      command: [process.execPath, MAIN, 'run', '--port', String(port), '--grpc-port', 'off'],
      // The user's own settings could name a real store, or page somebody.
      env: { ...unset, FAULTLINE_HOME: home, FAULTLINE_CONFIG: '' },
      isReady: (log) => log.includes('"msg":"running"'),
    }
  })
  return `http://${await lifetime.during(keepLocal(lifetime, 'Faultline', starting))}`
}
