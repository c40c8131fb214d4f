import { z } from 'zod'
import { Evidence, Family } from './diagnosis.js'

// Experience can be imported, so everything in it is bounded.
export const MAX_SIGNS = 100
export const MAX_BYSTANDERS = 12
export const MAX_ADVICE_CHARACTERS = 200
export const MAX_MESSAGES = 3
export const MAX_MESSAGE_CHARACTERS = 200
const name = z.string().max(2000)
const share = z.number().min(0).max(1)
const timeMs = z.int().min(0).max(8.64e15)

/** A kind of evidence, free of any name. */
const SignKind = z.object({ role: name, direction: Evidence.shape.direction })
export type SignKind = z.infer<typeof SignKind>

export const Sign = z.object({ ...SignKind.shape, strength: share, place: z.enum(['suspect', 'elsewhere']) })
export type Sign = z.infer<typeof Sign>

/** How an incident looked from one service or node, before anybody knew its cause. */
export const Symptoms = z.object({
  suspect: name,
  /** Strongest first. */
  signs: z.array(Sign).max(MAX_SIGNS),
  /** The strongest sign among what depends on it, and among what it depends on. Absent if no call to or from it is known. */
  position: z.object({ above: share, below: share }).optional(),
})
export type Symptoms = z.infer<typeof Symptoms>

/** What one confirmed or corrected incident taught. Each expert's entries are drawn from these. */
export const Experience = z.object({
  schemaVersion: z.literal(1),
  incidentId: name.min(1),
  environment: name,
  learnedAtMs: timeMs,
  /** The event time in which the system was not normal. */
  troubled: z.object({ fromMs: timeMs, toMs: timeMs }),
  cause: z.object({ name: name.min(1), family: Family, type: name.optional() }),
  /** As seen from the cause. */
  symptoms: Symptoms,
  /** The cause's log templates and events, the most telling first. */
  messages: z.array(z.string().min(1).max(MAX_MESSAGE_CHARACTERS)).max(MAX_MESSAGES).default([]),
  /** The others that showed signs, each with only its own. */
  bystanders: z.array(Symptoms).max(MAX_BYSTANDERS),
  /** Whom the evidence alone put first, or '' for none. */
  firstSuspect: name,
  /** How sure the diagnosis was of its first cause. */
  confidence: share.optional(),
  /** Whom the diagnosis blamed, if that was wrong. */
  mistaken: name.optional(),
  /** The cause's sign that came with the onset, and whether a person had to correct that time. */
  onset: z.object({ ...SignKind.shape, corrected: z.boolean() }).optional(),
  /** The precedents that the diagnosis cited, by the expert that they led astray. */
  misledBy: z.object({
    detective: z.array(name).max(20),
    diagnoser: z.array(name).max(20),
    onset: z.array(name).max(20),
  }),
  note: z.string().max(10_000).optional(),
  /** A model's wording of the lesson. */
  advice: z.string().max(MAX_ADVICE_CHARACTERS).optional(),
})
export type Experience = z.infer<typeof Experience>

/** The file that `knowledge export` writes. */
export const KnowledgeExport = z.object({
  format: z.literal('faultline-knowledge'),
  schemaVersion: z.literal(1),
  experience: z.array(Experience),
})
export type KnowledgeExport = z.infer<typeof KnowledgeExport>

/** What experience tells an expert about one candidate of the case in hand. */
export const Lesson = z.object({
  component: z.string(),
  /** The incident that taught it. */
  incidentId: z.string().optional(),
  text: z.string(),
  /** For the Failure Diagnoser. */
  failure: z.object({ family: Family, type: z.string() }).optional(),
  /** For the Anomaly Sentinel: the id of the evidence that dates the onset. */
  onset: z.string().optional(),
})
export type Lesson = z.infer<typeof Lesson>
