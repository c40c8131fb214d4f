import { statSync } from 'node:fs'
import { basename, extname } from 'node:path'
import { parseAllDocuments } from 'yaml'
import type { z } from 'zod'
import { sopOfRunbook } from '../../activities/sops/authoring/runbook.js'
import { problemsOfSop, unknownPlaceholders } from '../../activities/sops/authoring/validate.js'
import type { Library } from '../../activities/sops/library.js'
import { redactNote } from '../../analysis/redaction/note.js'
import { warn } from '../../io/terminal.js'
import { pasteHint, readText } from '../../io/text-file.js'
import type { Config } from '../../schemas/config/config.js'
import type { Family } from '../../schemas/diagnosis.js'
import { InputError, messageOf } from '../../schemas/errors.js'
import { MAX_SOP_TEXT_CHARACTERS, Sop } from '../../schemas/sop.js'

const MAX_FILE_BYTES = 100_000
const MARKDOWN = ['.md', '.markdown']

export interface FileFlags {
  family?: Family
  component?: string[]
}

export interface SopFile {
  path: string
  sop: Sop
}

function documentsIn(path: string): unknown[] {
  try {
    const stats = statSync(path, { throwIfNoEntry: false })
    if (!stats) throw new Error('no such file')
    if (!stats.isFile()) throw new Error('it is not a file')
    if (stats.size > MAX_FILE_BYTES) throw new Error(`it has more than ${MAX_FILE_BYTES / 1000} kB`)
    const text = readText(path)
    if (MARKDOWN.includes(extname(path).toLowerCase())) return [sopOfRunbook(text, basename(path, extname(path)))]
    const documents = parseAllDocuments(text).flatMap((document) => {
      const [error] = document.errors
      if (error) throw new Error(`${error.message.split(':\n')[0]}${pasteHint(text)}`)
      return document.toJS() ?? []
    })
    if (documents.length === 0) throw new Error('it is empty')
    return documents
  } catch (error) {
    if (error instanceof InputError) throw error
    throw new InputError(`cannot read ${path}: ${messageOf(error).split('\n')[0]?.replace(/:$/, '')}`)
  }
}

/** Counts list entries from 1, as people do. */
function describe({ path, message }: z.core.$ZodIssue): string {
  const place = path.map((key) => (typeof key === 'number' ? `#${key + 1}` : String(key))).join(' ')
  return place ? `${place}: ${message}` : message
}

function parseSop(path: string, document: unknown, { family, component: components }: FileFlags): Sop {
  if (typeof document !== 'object')
    throw new InputError(`${path}: expected an SOP in YAML; a runbook's name ends in .md`)
  const result = Sop.safeParse({ ...document, ...(family && { family }), ...(components && { components }) })
  if (!result.success) throw new InputError(`${path}: ${result.error.issues.slice(0, 5).map(describe).join('; ')}`)
  return result.data
}

/** An SOP's words reach prompts, Temporal's history and notifications, so they are redacted as a log line is. */
function redacted({ path, sop }: SopFile, config: Config): SopFile {
  const clean = (text: string): string => {
    const kept = redactNote(text, config)?.slice(0, MAX_SOP_TEXT_CHARACTERS) ?? text
    if (kept !== text) warn(`${path}: a secret or personal detail was left out: ${kept}`)
    return kept
  }
  const steps = sop.steps.map(({ ask, check, ifFound, ifNormal }) => {
    return { ask: clean(ask), check, ifFound: ifFound && clean(ifFound), ifNormal: ifNormal && clean(ifNormal) }
  })
  return { path, sop: { ...sop, title: clean(sop.title), steps, next: sop.next.map(clean) } }
}

/** The files' SOPs and the library as it would be with them. One fault refuses them all. */
export function readSopFiles(
  paths: string[],
  flags: FileFlags,
  current: Library,
  config: Config,
): { files: SopFile[]; library: Library } {
  const files = paths.flatMap((path) =>
    documentsIn(path).map((document) => redacted({ path, sop: parseSop(path, document, flags) }, config)),
  )
  const library = new Map([...current, ...files.map(({ sop }) => [sop.name, { sop }] as const)])
  for (const { path, sop } of files) {
    const twice = library.get(sop.name)?.sop === sop ? [] : ['another of these SOPs has the same name']
    const faults = [...twice, ...problemsOfSop(sop, library)]
    if (faults.length > 0) throw new InputError(`${path}: ${sop.name}: ${faults.join('; ')}`)
    for (const name of unknownPlaceholders(sop))
      warn(`${path}: {${name}} is no placeholder, and stays as it is written`)
  }
  return { files, library }
}
