import { mkdtempSync, rmSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { startLocalKafka } from '../../../service/local/kafka.js'
import { freePort, type LocalService } from '../../../service/local/service.js'
import { startLocalTemporal } from '../../../service/local/temporal.js'
import { startPostgres } from '../../store/postgres-server.js'

/** After SIGKILL, a broker may not register again until its old session has run out. */
const SHORT_SESSION = 'broker.session.timeout.ms=3000\n'

async function restartable(start: (port: number) => Promise<LocalService>) {
  const port = await freePort()
  let service = await start(port)
  return {
    address: service.address,
    crash: () => service.kill(),
    stop: () => service.kill(),
    async restart() {
      service = await start(port)
    },
  }
}

/** A broker, a Temporal server and a database that no other test uses, since they are to be killed. */
export async function startServers() {
  const folder = mkdtempSync(join(tmpdir(), 'faultline-faults-'))
  const starting = [
    restartable((port) => startLocalKafka(join(folder, 'kafka'), { port, moreProperties: () => SHORT_SESSION })),
    restartable((port) => startLocalTemporal(join(folder, 'temporal'), port)),
    startPostgres(),
  ] as const
  async function stop() {
    await Promise.allSettled(starting.map(async (server) => (await server).stop()))
    rmSync(folder, { recursive: true, force: true, maxRetries: 5 })
  }
  const [kafka, temporal, database] = await Promise.all(starting).catch((error) =>
    stop().then(() => Promise.reject(error)),
  )
  return { kafka, temporal, database, stop }
}

export type Servers = Awaited<ReturnType<typeof startServers>>
