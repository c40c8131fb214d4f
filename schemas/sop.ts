import { z } from 'zod'
import { Family } from './diagnosis.js'

export const MAX_SOP_STEPS = 20
export const MAX_SOP_TEXT_CHARACTERS = 600

const Text = z.string().trim().min(1).max(MAX_SOP_TEXT_CHARACTERS)
const Word = z.string().min(1).max(100)
const SopName = z.string().regex(/^[a-z0-9][a-z0-9-]{0,63}$/, 'use up to 64 lower-case letters, digits and "-"')

/** One call of a read-only telemetry tool. It is all that an SOP can make Faultline do. */
export const Check = z.strictObject({
  tool: z.enum(['signals', 'calls', 'logs', 'changes', 'pods']),
  /** Whom it asks about, as seen from the suspect. Unset: the suspect itself. */
  of: z.enum(['self', 'dependencies', 'callers', 'node', 'neighbours']).optional(),
  roles: z.array(Word).max(12).optional(),
  direction: z.enum(['up', 'down']).optional(),
  /** Only signals whose name or example line holds one of these, in any case. */
  matching: z.array(Word).max(20).optional(),
  /** Only calls to this service. * stands for any text. */
  to: Word.optional(),
})
export type Check = z.infer<typeof Check>

export const SopStep = z.strictObject({
  ask: Text,
  /** Without it, the Code role works one out from the question. */
  check: Check.optional(),
  ifFound: Text.optional(),
  ifNormal: Text.optional(),
})
export type SopStep = z.infer<typeof SopStep>

/** A standard operating procedure. It fits a suspect that meets each of `family`, `components` and `when` that it has. */
export const Sop = z.strictObject({
  name: SopName,
  title: Text,
  /** The more general SOP that must have run first. */
  parent: SopName.optional(),
  family: Family.optional(),
  /** Services or nodes. * stands for any text. */
  components: z.array(Word).max(200).optional(),
  /** At least one of these must find something in the evidence so far. */
  when: z.array(Check).max(10).optional(),
  steps: z.array(SopStep).max(MAX_SOP_STEPS).default([]),
  /** What the person on call should do. */
  next: z.array(Text).max(MAX_SOP_STEPS).default([]),
})
export type Sop = z.infer<typeof Sop>

/** How an SOP did on the stored incidents. */
export const SopTrial = z.object({
  incidents: z.int(),
  fitted: z.int(),
  /** Of those that it fitted, the ones in which a check found something. */
  found: z.int(),
  /** Of those that it fitted, the ones in which a person said that its suspect was the cause, or was not. */
  confirmed: z.int(),
  refuted: z.int(),
})
export type SopTrial = z.infer<typeof SopTrial>

/** One version of an SOP in the store. Versions are only ever added. */
export const SopVersion = z.object({
  schemaVersion: z.literal(1),
  version: z.int(),
  savedAtMs: z.int(),
  status: z.enum(['active', 'draft', 'rejected', 'removed']),
  /** Where it came from, in words. */
  origin: z.string(),
  /** For a drafted one, a key for each call or piece of feedback behind it, so that none is drafted twice. */
  sources: z.array(z.string()).optional(),
  trial: SopTrial.optional(),
  sop: Sop,
})
export type SopVersion = z.infer<typeof SopVersion>
