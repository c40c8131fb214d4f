import { readdirSync, realpathSync, statSync } from 'node:fs'
import { join, resolve, sep } from 'node:path'
import picomatch from 'picomatch'
import type { Config } from '../../schemas/config/config.js'
import { type InputError, unreadable } from '../../schemas/errors.js'
import type { FileSettings } from '../intake.js'

export interface ListedFile {
  path: string
  /** Whether the user named this very file, as opposed to a folder that holds it. */
  named: boolean
  /** Why it is not read. */
  ignored?: string
  /** Why it cannot be read. */
  error?: InputError
}

const DOCUMENTS =
  /^(readme|licen[sc]e|notes?)(\.txt)?$|\.(md|rst|html?|pdf|png|jpe?g|gif|svg|ya?ml|toml|sh|py|ipynb|js|ts|docx?|ini|crc)$|^(_SUCCESS|Thumbs\.db|__MACOSX)$/i

function reasonToIgnore(name: string): string | undefined {
  if (/^(\.|~\$)/.test(name)) return 'hidden'
  return DOCUMENTS.test(name) ? 'not telemetry' : undefined
}

/** Every file under the paths, in a fixed order, and each only once however many paths or links lead to it. */
export function listFiles(paths: string[]): ListedFile[] {
  const files: ListedFile[] = []
  const seen = new Set<string>()
  const visit = (path: string, named: boolean): void => {
    let names: string[] | undefined
    try {
      const stats = statSync(path, { throwIfNoEntry: named })
      if (!stats) return void files.push({ path, named, ignored: 'a link to nothing' })
      const identity = stats.isFIFO() ? path : realpathSync(path)
      if (seen.has(identity)) return
      seen.add(identity)
      if (stats.isDirectory()) names = readdirSync(path).sort()
      else files.push({ path, named, ignored: named || stats.isFile() ? undefined : 'not a regular file' })
    } catch (error) {
      files.push({ path, named, error: unreadable(path, error) })
    }
    for (const name of names ?? []) {
      const ignored = reasonToIgnore(name)
      if (ignored) files.push({ path: join(path, name), named: false, ignored })
      else visit(join(path, name), false)
    }
  }
  for (const path of paths) visit(path, true)
  return files
}

/** Gives the settings of a path. Every rule that matches applies, a later one over an earlier one. */
export function fileSettings({ input: { files, ...general } }: Config): (path: string) => FileSettings {
  const rules = files.map((rule) => {
    // Brackets are common in the names of downloads, so only * and ? are special.
    const glob = rule.match.replace(/^\.\//, '').replace(/[()[\]{}!+@|]/g, '\\$&')
    return { rule, fits: picomatch(glob.startsWith('/') ? glob : `**/${glob}`, { dot: true }) }
  })
  return (path) => {
    const absolute = resolve(path).replaceAll(sep, '/')
    const matching = rules.filter(({ fits }) => fits(absolute) || fits(absolute.replace(/\.(gz|zst)$/, '')))
    return Object.assign({}, general, ...matching.map(({ rule }) => rule))
  }
}
