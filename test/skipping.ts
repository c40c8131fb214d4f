import { NotInstalledError } from '../io/install.js'

/** A service that is not installed skips its tests, loudly. In CI it fails them. */
export function skipOrFail(error: unknown): undefined {
  if (!(error instanceof NotInstalledError) || process.env.CI === 'true') throw error
  const rule = '!'.repeat(100)
  process.stderr.write(`\n${rule}\nSKIPPING the tests that need this service: ${error.message}\n${rule}\n`)
}
