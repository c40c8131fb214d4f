import { execFile } from 'node:child_process'
import { accessSync, constants, existsSync } from 'node:fs'
import { mkdir, mkdtemp, rename, rm } from 'node:fs/promises'
import { homedir } from 'node:os'
import { delimiter, join, resolve } from 'node:path'
import { EnvironmentError } from '../schemas/errors.js'

const PROGRAM_TIMEOUT_MS = 600_000

/** A service is not on this machine and could not be fetched. The message says what to install. */
export class NotInstalledError extends EnvironmentError {}

function isExecutable(path: string): boolean {
  try {
    accessSync(path, constants.X_OK)
    return true
  } catch {
    return false
  }
}

/** The first of these programs that is on PATH. */
export function findOnPath(...names: string[]): string | undefined {
  const folders = (process.env.PATH ?? '').split(delimiter).filter(Boolean)
  return names.flatMap((name) => folders.map((folder) => join(folder, name))).find(isExecutable)
}

export function lastLines(output: string): string {
  return output.trim().split('\n').slice(-12).join('\n')
}

/** Runs a program to its end and returns all that it printed. */
export function runProgram([program = '', ...args]: string[], cwd?: string): Promise<string> {
  return new Promise((done, fail) => {
    execFile(program, args, { cwd, timeout: PROGRAM_TIMEOUT_MS, maxBuffer: 2 ** 26 }, (error, stdout, stderr) => {
      if (error) fail(new EnvironmentError(`${program} failed: ${lastLines(stdout + stderr) || error.message}`))
      else done(stdout + stderr)
    })
  })
}

function cacheFolder(): string {
  const { FAULTLINE_CACHE, XDG_CACHE_HOME } = process.env
  return resolve(FAULTLINE_CACHE || join(XDG_CACHE_HOME || join(homedir(), '.cache'), 'faultline'))
}

/**
 * Returns the cache's entry `name`. If there is none, `build` makes it in a scratch folder and returns its path, and a
 * rename moves it into place: an interrupted install leaves no half entry, and two at once do no harm.
 */
export async function installOnce(name: string, build: (scratch: string) => Promise<string>): Promise<string> {
  const entry = join(cacheFolder(), name)
  if (existsSync(entry)) return entry
  await mkdir(cacheFolder(), { recursive: true })
  const scratch = await mkdtemp(`${entry}.installing-`)
  try {
    await rename(await build(scratch), entry)
  } catch (error) {
    if (!existsSync(entry)) throw error
  } finally {
    await rm(scratch, { recursive: true, force: true })
  }
  return entry
}
