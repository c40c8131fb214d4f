import { resolve, sep } from 'node:path'
import type { Config } from '../../schemas/config/config.js'
import type { FileSettings } from '../intake.js'

const WILDCARDS: Record<string, string> = { '**/': '(?:.*/)?', '**': '.*', '*': '[^/]*', '?': '[^/]' }

function matches(pattern: string, path: string): boolean {
  const source = pattern
    .replace(/^\.\//, '')
    .replace(/\*\*\/?|[*?]|[.+^${}()|[\]\\]/g, (special) => WILDCARDS[special] ?? `\\${special}`)
  return new RegExp(`(?:^|/)${source}(?:\\.gz|\\.zst)?$`).test(resolve(path).replaceAll(sep, '/'))
}

/** Every rule that matches applies, a later one over an earlier one. */
export function settingsFor(path: string, { input: { files, ...general } }: Config): FileSettings {
  return Object.assign(general, ...files.filter(({ match }) => matches(match, path)))
}
