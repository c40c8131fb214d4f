import { existsSync, statSync, writeFileSync } from 'node:fs'
import { z } from 'zod'
import { redactNote } from '../../analysis/redaction/note.js'
import { readJson } from '../../io/json-file.js'
import { counted, jsonLine, plain } from '../../io/terminal.js'
import { InputError, messageOf } from '../../schemas/errors.js'
import {
  type Experience,
  KnowledgeExport,
  MAX_ADVICE_CHARACTERS,
  MAX_MESSAGE_CHARACTERS,
} from '../../schemas/experience.js'
import { withKnowledgeStore } from '../sops/store.js'
import type { KnowledgeFlags } from './browse.js'

const MAX_IMPORT_MEGABYTES = 200
const Heading = z.object({ format: KnowledgeExport.shape.format, schemaVersion: z.int() })

export function exportKnowledge(path: string | undefined, flags: KnowledgeFlags): Promise<void> {
  return withKnowledgeStore(flags, async ({ knowledge }) => {
    const experience = await knowledge.experience()
    const text = jsonLine({ format: 'faultline-knowledge', schemaVersion: 1, experience } satisfies KnowledgeExport)
    if (path === undefined) return console.log(text)
    try {
      writeFileSync(path, `${text}\n`)
    } catch (error) {
      throw new InputError(`cannot write ${path}: ${messageOf(error)}`)
    }
    console.log(plain(`Exported ${counted(experience.length, 'incident')} to ${path}.`))
  })
}

function read(path: string): Experience[] {
  if (existsSync(path) && statSync(path).size > MAX_IMPORT_MEGABYTES * 1e6)
    throw new InputError(`${path} is larger than the limit of ${MAX_IMPORT_MEGABYTES} MB`)
  return readJson(path, (value) => {
    const { data: heading } = Heading.safeParse(value)
    if (!heading) throw new InputError('it was not written by "faultline knowledge export"')
    if (heading.schemaVersion !== 1)
      throw new InputError(`it has version ${heading.schemaVersion}, and this release reads version 1`)
    const { data, error } = KnowledgeExport.safeParse(value)
    // One fault is enough to show, since the same one may be in every record.
    if (error) throw new InputError(`"${error.issues[0]?.path.join('.')}": ${error.issues[0]?.message}`)
    return data.experience
  })
}

/** The whole file is checked before the store is touched. */
export function importKnowledge(path: string, flags: KnowledgeFlags): Promise<void> {
  const offered = read(path)
  return withKnowledgeStore(
    flags,
    async ({ knowledge }, config) => {
      const redacted = offered.map((past) => ({
        ...past,
        messages: past.messages.flatMap((text) => redactNote(text, config)?.slice(0, MAX_MESSAGE_CHARACTERS) || []),
        note: redactNote(past.note, config),
        advice: redactNote(past.advice, config)?.slice(0, MAX_ADVICE_CHARACTERS),
      }))
      const taken = await knowledge.adopt(redacted)
      const known = offered.length - taken
      console.log(`Imported ${counted(taken, 'incident')}${known ? `; the store already knew ${known}` : ''}.`)
    },
    { create: true },
  )
}
