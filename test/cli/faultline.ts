import { execFile } from 'node:child_process'
import { fileURLToPath } from 'node:url'

const MAIN = fileURLToPath(new URL('../../dist/cli/main.js', import.meta.url))

/** Runs the built command in a folder that is also its FAULTLINE_HOME. */
export function faultline(home: string, ...args: string[]): Promise<{ code: number; stdout: string; stderr: string }> {
  const options = { cwd: home, maxBuffer: 2 ** 28, env: { ...process.env, FAULTLINE_HOME: home, FAULTLINE_CONFIG: '' } }
  return new Promise((resolve) => {
    execFile(process.execPath, [MAIN, ...args], options, (error, stdout, stderr) =>
      resolve({ code: error ? Number(error.code) : 0, stdout, stderr }),
    )
  })
}
