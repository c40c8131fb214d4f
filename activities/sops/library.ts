import { existsSync, readdirSync, readFileSync } from 'node:fs'
import { parse, parseAllDocuments } from 'yaml'
import { Sop, type SopVersion } from '../../schemas/sop.js'
import { RuleSet } from '../../schemas/sop-flow.js'

export interface Entry {
  sop: Sop
  /** Absent for a shipped one. */
  stored?: SopVersion
}

/** The SOPs in use, by name. */
export type Library = ReadonlyMap<string, Entry>

let loaded: { sops: Sop[]; rules: RuleSet } | undefined

/** The library and the rule set in the package's sops/ folder. */
export function shipped(): { sops: Sop[]; rules: RuleSet } {
  if (loaded) return loaded
  // Built code lies one folder deeper than its source.
  const beside = new URL('../../sops/', import.meta.url)
  const folder = existsSync(beside) ? beside : new URL('../../../sops/', import.meta.url)
  const read = (path: string): string => readFileSync(new URL(path, folder), 'utf8')
  const sops = readdirSync(new URL('library/', folder))
    .sort()
    .flatMap((file) => parseAllDocuments(read(`library/${file}`)).map((document) => Sop.parse(document.toJS())))
  loaded = { sops, rules: RuleSet.parse(parse(read('rules.yaml'))) }
  return loaded
}

/** A stored SOP replaces a shipped one of its name until it is removed. A draft changes nothing. */
export function libraryOf(history: readonly SopVersion[]): Library {
  const own = new Map<string, Entry>()
  for (const stored of history) {
    if (stored.status === 'active') own.set(stored.sop.name, { sop: stored.sop, stored })
    else if (stored.status === 'removed') own.delete(stored.sop.name)
  }
  return new Map([...shipped().sops.map((sop): [string, Entry] => [sop.name, { sop }]), ...own])
}

/** From its parent up to the most general. Stops at a cycle. */
export function ancestorsOf(sop: Sop, library: Library): string[] {
  const names: string[] = []
  for (let name = sop.parent; name && !names.includes(name); name = library.get(name)?.sop.parent) names.push(name)
  return names
}

/** The latest version of each stored SOP, whatever its status. */
export function latestOf(history: readonly SopVersion[]): Map<string, SopVersion> {
  return new Map(history.map((stored) => [stored.sop.name, stored]))
}
