// What `faultline train` keeps on disk.
import { z } from 'zod'
import { Diagnosis, Family } from './diagnosis.js'
import { Expert } from './team.js'

/** An incident whose cause is known. Each expert's tasks are built from these. */
export const SolvedIncident = z.object({
  /** Decides for good whether it is held out. */
  id: z.string(),
  /** By rule. It holds all that the experts were shown. */
  diagnosis: Diagnosis,
  truth: z.object({ component: z.string(), family: Family.optional(), startedAtMs: z.int().optional() }),
})
export type SolvedIncident = z.infer<typeof SolvedIncident>

export const TaskFile = z.object({
  format: z.literal('faultline-tasks'),
  schemaVersion: z.literal(1),
  incidents: z.array(SolvedIncident),
})
export type TaskFile = z.infer<typeof TaskFile>

/** Means over held-out incidents. `reward` and `reasoning` run from 0 to 5, and the accuracies from 0 to 1. */
export const Figures = z.object({
  reward: z.number(),
  accuracy: z.number(),
  reasoning: z.number(),
  /** With the suspects as the rules rank them, which is how a running Faultline lists them. The rest are shuffled. */
  rankedAccuracy: z.number(),
})
export type Figures = z.infer<typeof Figures>

export const Adapter = z.object({
  /** Also its folder, beside the registry. */
  name: z.string().regex(/^[a-z]+-\d+$/),
  expert: Expert,
  base: z.string(),
  trainedAt: z.iso.datetime(),
  steps: z.int(),
  seed: z.int(),
  judge: z.string().optional(),
  incidents: z.object({ trainedOn: z.int(), heldOut: z.int() }),
  /** The adapter that it had to beat, or else the base model. */
  rival: z.string(),
  before: Figures,
  after: Figures,
  status: z.enum(['promoted', 'refused', 'rolled back']),
  /** Why the gate promoted or refused it. */
  reason: z.string(),
})
export type Adapter = z.infer<typeof Adapter>

export const RegistryFile = z.object({
  format: z.literal('faultline-adapters'),
  schemaVersion: z.literal(1),
  /** Oldest first. */
  adapters: z.array(Adapter),
})
export type RegistryFile = z.infer<typeof RegistryFile>
