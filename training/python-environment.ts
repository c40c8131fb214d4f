import { spawn } from 'node:child_process'
import { createHash } from 'node:crypto'
import { once } from 'node:events'
import { readFileSync } from 'node:fs'
import { join } from 'node:path'
import { fileURLToPath } from 'node:url'
import { findOnPath, installOnce, NotInstalledError, runProgram } from '../io/install.js'
import { warn } from '../io/terminal.js'

/** What the pinned PyTorch needs. */
const MIN_MINOR_VERSION = 11
const NEEDED = `training needs Python 3.${MIN_MINOR_VERSION} or later, with its venv module, as python3 on the PATH`

export const trainerFile = (name: string): string =>
  fileURLToPath(new URL(`../../training/python/${name}`, import.meta.url))

async function findPython(): Promise<{ python: string; version: string }> {
  const python = findOnPath('python3')
  if (!python) throw new NotInstalledError(`${NEEDED}, and there is none. Nothing else in Faultline needs Python`)
  const [version = 'of no known version', minor] = /\b3\.(\d+)/.exec(await runProgram([python, '--version'])) ?? []
  if (Number(minor) >= MIN_MINOR_VERSION) return { python, version }
  throw new NotInstalledError(`${NEEDED}, and ${python} is ${version}`)
}

/** The interpreter of an environment that has the trainer's libraries. The first call makes it, in the cache. */
export async function trainerPython(): Promise<string> {
  const { python, version } = await findPython()
  const requirements = trainerFile('requirements.txt')
  const pins = createHash('sha256').update(readFileSync(requirements)).digest('hex').slice(0, 8)
  const environment = await installOnce(`trainer-python${version}-${pins}`, async (scratch) => {
    const folder = join(scratch, 'environment')
    await runProgram([python, '-m', 'venv', folder]).catch((error: Error) => {
      throw new NotInstalledError(`${NEEDED}. ${error.message}`)
    })
    warn('installing PyTorch and the Hugging Face libraries, once; on Linux they take about 6 GB')
    const pip = ['-m', 'pip', 'install', '--quiet', '--requirement', requirements]
    const [code] = await once(spawn(join(folder, 'bin', 'python'), pip, { stdio: ['ignore', 2, 2] }), 'close')
    if (code !== 0) throw new NotInstalledError(`pip could not install ${requirements}; its reasons are above`)
    return folder
  })
  return join(environment, 'bin', 'python')
}
