import { z } from 'zod'
import { readJsonLines } from '../io/json-file.js'
import { ChainLink, Family, Modality } from '../schemas/diagnosis.js'
import { InputError } from '../schemas/errors.js'
import { parseRange, parseTime, type TimeRange } from '../schemas/exact-time.js'

const name = z.string().min(1)
const textOrNumber = z.union([name, z.number()], 'expected text or a number')

/** A fact that a good diagnosis cites. Any one of the keywords is enough. */
const KeyEvidence = z.strictObject({
  keywords: z.array(name).min(1),
  component: name.optional(),
  modality: Modality.optional(),
})
export type KeyEvidence = z.infer<typeof KeyEvidence>

const LabelLine = z.object({
  id: textOrNumber.transform(String),
  component: name,
  family: Family.nullish(),
  fault: z.string().nullish(),
  start: textOrNumber.nullish(),
  evidence: z.array(KeyEvidence).default([]),
  chain: z.array(z.strictObject({ stage: ChainLink.shape.stage, component: name })).default([]),
})

/** The right answer to one case. */
export type Label = Omit<z.infer<typeof LabelLine>, 'start'> & { startMs?: number }

/** A range with no fault in it, except of these families. */
export interface QuietRange extends TimeRange {
  except: Family[]
}

/** Where `queryIds` is given, every label must have a query. */
export function readLabels(path: string, zone?: string, queryIds?: ReadonlySet<string | undefined>): Label[] {
  const ids = new Set<string>()
  return readJsonLines(path, (value) => {
    const { start, ...label } = LabelLine.parse(value)
    if (ids.has(label.id)) throw new InputError(`an earlier label has the id "${label.id}" too`)
    if (queryIds?.has(label.id) === false) throw new InputError(`queries.jsonl has no range with the id "${label.id}"`)
    ids.add(label.id)
    return { ...label, startMs: start == null ? undefined : parseTime('start', start, zone) }
  })
}

const QuietLine = z.object({ from: textOrNumber, to: textOrNumber, except: z.array(Family).default([]) })

export function readQuietRanges(path: string, zone?: string): QuietRange[] {
  return readJsonLines(path, (value) => {
    const { from, to, except } = QuietLine.parse(value)
    return { ...parseRange(from, to, zone), except }
  })
}
