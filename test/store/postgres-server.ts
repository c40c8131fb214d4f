import { randomBytes } from 'node:crypto'
import {
  chownSync,
  existsSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  realpathSync,
  rmSync,
  writeFileSync,
} from 'node:fs'
import { tmpdir } from 'node:os'
import { dirname, join } from 'node:path'
import pg from 'pg'
import { findOnPath, NotInstalledError, runProgram } from '../../io/install.js'
import { freePort, LOOPBACK, startService } from '../../service/local/service.js'

export const PASSWORD = 'hunter2'
const DEBIAN_FOLDER = '/usr/lib/postgresql'
const NOBODY = 65_534

function findPrograms() {
  const versions = existsSync(DEBIAN_FOLDER) ? readdirSync(DEBIAN_FOLDER) : []
  const server =
    findOnPath('postgres') ?? versions.map((v) => join(DEBIAN_FOLDER, v, 'bin', 'postgres')).find(existsSync)
  if (!server) throw new NotInstalledError('there is no PostgreSQL server. Install one (apt install postgresql).')
  return dirname(realpathSync(server))
}

export async function execute(url: string, statement: string) {
  const client = new pg.Client(url)
  await client.connect()
  return client.query(statement).finally(() => client.end())
}

/** A real server in a temporary folder, on a free loopback port. */
export async function startPostgres() {
  const programs = findPrograms()
  const folder = mkdtempSync(join(tmpdir(), 'faultline-postgres-'))
  // PostgreSQL refuses to run as root.
  const isRoot = process.getuid?.() === 0
  const asUser = isRoot ? ['setpriv', `--reuid=${NOBODY}`, `--regid=${NOBODY}`, '--clear-groups'] : []
  if (isRoot) chownSync(folder, NOBODY, NOBODY)
  const [data, passwordFile] = [join(folder, 'data'), join(folder, 'password')]
  writeFileSync(passwordFile, PASSWORD, { mode: 0o644 })
  const settings = ['--username=faultline', '--auth=scram-sha-256', `--pwfile=${passwordFile}`, '--encoding=UTF8']
  await runProgram([...asUser, join(programs, 'initdb'), '--no-sync', '--no-locale', ...settings, data], folder)

  const port = await freePort()
  const start = () =>
    startService('PostgreSQL', join(folder, 'server.log'), async () => ({
      address: `${LOOPBACK}:${port}`,
      command: [...asUser, join(programs, 'postgres'), '-F', '-D', data, '-h', LOOPBACK, '-p', `${port}`, '-k', folder],
      isReady: (log) => log.includes('ready to accept connections'),
    }))
  let server: Awaited<ReturnType<typeof start>> | undefined = await start()
  const url = `postgres://faultline:${PASSWORD}@${server.address}/postgres`
  /** Ends it with no checkpoint and no farewell to its clients. */
  async function crash() {
    if (server) process.kill(Number.parseInt(readFileSync(join(data, 'postmaster.pid'), 'utf8'), 10), 'SIGQUIT')
    await server?.ended
    server = undefined
  }
  return {
    url,
    socketUrl: `postgresql://faultline:${PASSWORD}@/postgres?host=${folder}&port=${port}`,
    crash,
    async restart() {
      server = await start()
    },
    /** The URL of a new, empty schema. */
    async place() {
      const schema = `s${randomBytes(6).toString('hex')}`
      await execute(url, `create schema ${schema}`)
      return `${url}?options=-csearch_path%3D${schema}`
    },
    async stop() {
      await crash()
      rmSync(folder, { recursive: true, force: true })
    },
  }
}
