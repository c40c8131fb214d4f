import { readdirSync, realpathSync, statSync } from 'node:fs'
import { join } from 'node:path'
import { unreadable } from '../schemas/errors.js'

function subfolders(folder: string): string[] {
  try {
    const paths = readdirSync(folder).flatMap((name) => (name.startsWith('.') ? [] : join(folder, name)))
    return paths.filter((path) => statSync(path, { throwIfNoEntry: false })?.isDirectory()).sort()
  } catch (error) {
    throw unreadable(folder, error)
  }
}

/** The topmost folders that fit, at any depth, each once however many links lead to it. */
export function findFolders(root: string, fits: (folder: string) => boolean, seen = new Set<string>()): string[] {
  const children = subfolders(root)
  const identity = realpathSync(root)
  if (seen.has(identity)) return []
  seen.add(identity)
  return fits(root) ? [root] : children.flatMap((child) => findFolders(child, fits, seen))
}
