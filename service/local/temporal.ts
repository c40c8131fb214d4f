import { mkdir, readdir, realpath } from 'node:fs/promises'
import { join } from 'node:path'
import { findOnPath, installOnce, NotInstalledError, runProgram } from '../../io/install.js'
import { messageOf } from '../../schemas/errors.js'
import { freePort, LOOPBACK, type LocalService, startService } from './service.js'

const HOW_TO_INSTALL =
  'Put the Temporal CLI on PATH (brew install temporal, or see https://docs.temporal.io/cli), ' +
  'or install micromamba, or set temporal.address to a server of your own'

/** The program is one static file, so the rest of the environment is not kept. */
async function fetchWithConda(scratch: string): Promise<string> {
  const conda = findOnPath('micromamba', 'mamba', 'conda')
  if (!conda) throw new Error('there is no micromamba, mamba or conda on PATH')
  const prefix = join(scratch, 'environment')
  await runProgram([conda, 'create', '-qy', '-p', prefix, '--override-channels', '-c', 'conda-forge', 'temporalio-cli'])
  return realpath(join(prefix, 'bin', 'temporal'))
}

/** The SDK downloads the program only in order to start it. */
async function fetchWithSdk(scratch: string): Promise<string> {
  const { TestWorkflowEnvironment } = await import('@temporalio/testing')
  const downloadDir = join(scratch, 'download')
  await mkdir(downloadDir)
  const server = { executable: { type: 'cached-download', downloadDir } } as const
  await (await TestWorkflowEnvironment.createLocal({ server })).teardown()
  const [program] = await readdir(downloadDir)
  if (!program) throw new Error("Temporal's SDK downloaded nothing")
  return join(downloadDir, program)
}

async function fetchProgram(scratch: string): Promise<string> {
  const failures: string[] = []
  for (const fetchWith of [fetchWithConda, fetchWithSdk]) {
    try {
      return await fetchWith(scratch)
    } catch (error) {
      failures.push(messageOf(error))
    }
  }
  throw new NotInstalledError(`cannot install a local Temporal: ${failures.join('; ')}\n${HOW_TO_INSTALL}.`)
}

/** Starts Temporal's development server on loopback. Started again on the same folder, it has the same workflows. */
export async function startLocalTemporal(dataDir: string, fixedPort?: number): Promise<LocalService> {
  const program = findOnPath('temporal') ?? (await installOnce('temporal', fetchProgram))
  await mkdir(dataDir, { recursive: true })
  return startService('Temporal', join(dataDir, 'server.log'), async () => {
    const port = fixedPort ?? (await freePort())
    const address = `${LOOPBACK}:${port}`
    return {
      address,
      command: [
        ...[program, 'server', 'start-dev', '--headless', '--ip', LOOPBACK, '--port', String(port)],
        ...['--db-filename', join(dataDir, 'temporal.db')],
        // The default rate adds about 60 ms to each activity.
        ...['--dynamic-config-value', 'history.transferProcessorMaxPollRPS=1000'],
      ],
      isReady: (log) => /Server: +\S+:\d+/.test(log),
    }
  })
}
