import { z } from 'zod'
import { MetricRole } from './roles.js'

const Names = z.union([z.string().transform((name) => [name]), z.array(z.string())])
const LabelValues = z.record(z.string(), Names)

/** What one or more metrics mean. The first row that matches a series applies. */
export const CatalogueRow = z.strictObject({
  metric: Names.describe(
    'One name or a list. Dots and underscores are alike, endings such as _seconds_total are optional, and * stands for any text.',
  ),
  where: LabelValues.optional().describe(
    "Labels that a series must match, each with a value or a list. * stands for any text, and '' for no such label.",
  ),
  except: LabelValues.optional().describe('Series that match any of these labels are left out.'),
  role: z
    .enum([...MetricRole.options, 'requests', 'backlog', 'locks', 'pool', 'oom', 'capacity', 'finished'])
    .describe(
      "What it is a sign of. `capacity` is another row's limit, `finished` marks a pod or node that is meant to stop, `requests` counts or times them.",
    ),
  label: z.string().optional().describe('What to call it in a sentence.'),
  unit: z.string().optional().describe('Its unit, if the metric does not state one.'),
  about: z
    .enum(['node', 'workload', 'pod', 'container', 'volume', 'server'])
    .optional()
    .describe('Whom it describes, if not the sender. A `server` is the one that an exporter watches.'),
  namedBy: Names.optional().describe('Labels that may name that subject.'),
  caller: Names.optional().describe(
    'For a call: the labels that may name the caller. An end that none names is the sender.',
  ),
  callee: Names.optional().describe('The same for the callee.'),
  by: Names.optional().describe(
    'Labels that tell separate things apart, such as disks. Series that differ in other labels are combined.',
  ),
  combine: z.enum(['sum', 'mean', 'max']).optional().describe('How such series are combined.'),
  counter: z.boolean().optional().describe('Set for a counter that may arrive untyped.'),
  full: z.number().positive().optional().describe('The value that means 100%, for a metric that is a share already.'),
  capacity: z
    .string()
    .optional()
    .describe('The name of its limit. Where a `capacity` row gives that limit, the metric is read as a share of it.'),
  free: z.boolean().optional().describe('Set if the metric is what is left, and not what is used.'),
  rough: z
    .boolean()
    .optional()
    .describe(
      "Set if it measures its role only roughly. It then yields to another row's metric, as a guessed meaning does.",
    ),
  floor: z.number().positive().optional().describe('A level that is small for this metric.'),
  reason: z.string().optional().describe('The `reason` of the failure that a move in it shows.'),
})
export type CatalogueRow = z.infer<typeof CatalogueRow>

export const CatalogueFile = z.strictObject({
  /** Fields that every row has unless it sets them itself. */
  defaults: CatalogueRow.partial().default({}),
  /** Set if these metrics come from an exporter, whose own `process_*` and `go_*` metrics are then left out. */
  exporter: z.boolean().default(false),
  rows: z.array(CatalogueRow),
})
export type CatalogueFile = z.infer<typeof CatalogueFile>
