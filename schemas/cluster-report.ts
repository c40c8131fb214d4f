import { z } from 'zod'
import { Family, Severity } from './diagnosis.js'

/** One cause of trouble that a cluster's objects show. Its symptoms are in `affected`, and are not faults themselves. */
export const ClusterFault = z.object({
  /** The bare name of the workload, node or namespace at fault. */
  component: z.string(),
  kind: z.enum(['workload', 'node', 'namespace']),
  namespace: z.string(),
  family: Family,
  /** A stable code, such as "image-not-found". */
  reason: z.string(),
  /** The kind of failure in a few words, such as "missing image". */
  type: z.string(),
  /** Sentences that quote the object, field and value at fault, the most telling first. */
  facts: z.array(z.object({ object: z.string(), field: z.string(), text: z.string() })),
  nextSteps: z.array(z.string()),
  /** The workloads that suffer from it, and how. */
  affected: z.array(z.object({ name: z.string(), namespace: z.string(), text: z.string() })),
  sinceMs: z.int(),
  severity: Severity,
  /** That this is a real cause, from 0 to 1. Below `SURE` it is a guess, and opens no incident. */
  confidence: z.number(),
})
export type ClusterFault = z.infer<typeof ClusterFault>

/** What the analysis needs of a cluster at the end of a window. */
export const ClusterReport = z.object({
  /** The likeliest first. */
  faults: z.array(ClusterFault),
  pods: z.array(
    z.object({
      name: z.string(),
      namespace: z.string(),
      workload: z.string(),
      node: z.string(),
      ip: z.string(),
      team: z.string(),
    }),
  ),
  /** Each Service, with the workload that it selects. */
  services: z.array(z.object({ name: z.string(), namespace: z.string(), ip: z.string(), workload: z.string() })),
})
export type ClusterReport = z.infer<typeof ClusterReport>
