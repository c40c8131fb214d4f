import { existsSync, readFileSync } from 'node:fs'

export function readPackage(): { version: string; description: string } {
  // The compiled file lies one folder deeper than its source.
  const beside = new URL('../package.json', import.meta.url)
  return JSON.parse(readFileSync(existsSync(beside) ? beside : new URL('../../package.json', import.meta.url), 'utf8'))
}
