import { z } from 'zod'
import { MetricRole } from './roles.js'

const Names = z.union([z.string().transform((name) => [name]), z.array(z.string())])
/** Label names, each with the values to match. In a value, * stands for any text, and '' for no such label. */
const LabelValues = z.record(z.string(), Names)

/** What one or more metrics mean. The first row that matches a series applies. */
export const CatalogueRow = z.strictObject({
  /** Dots and underscores are alike, endings such as _seconds_total are optional, and * stands for any text. */
  metric: Names,
  where: LabelValues.optional(),
  /** Series that match any of these labels are left out. */
  except: LabelValues.optional(),
  /** `capacity` is another row's limit, `finished` marks a pod or node that is meant to stop, `requests` counts or times them. */
  role: z.enum([...MetricRole.options, 'requests', 'backlog', 'locks', 'pool', 'oom', 'capacity', 'finished']),
  /** What to call it in a sentence. */
  label: z.string().optional(),
  unit: z.string().optional(),
  /** Whom it describes, if not the sender. A `server` is the one that an exporter watches. */
  about: z.enum(['node', 'workload', 'pod', 'container', 'volume', 'server']).optional(),
  /** Labels that may name that subject. */
  namedBy: Names.optional(),
  /** For a call: the labels that may name each end. An end that none names is the sender. */
  caller: Names.optional(),
  callee: Names.optional(),
  /** Labels that tell separate things apart, such as disks. Series that differ in other labels are combined. */
  by: Names.optional(),
  combine: z.enum(['sum', 'mean', 'max']).optional(),
  /** Set for a counter that may arrive untyped. */
  counter: z.boolean().optional(),
  /** The value that means 100%, for a metric that is a share already. */
  full: z.number().positive().optional(),
  /** The name of its limit. Where a `capacity` row gives that limit, the metric is read as a share of it. */
  capacity: z.string().optional(),
  /** Set if the metric is what is left, and not what is used. */
  free: z.boolean().optional(),
  /** Set if it measures its role only roughly. It then yields to another row's metric, as a guessed meaning does. */
  rough: z.boolean().optional(),
  /** A level that is small for this metric. */
  floor: z.number().positive().optional(),
  /** The `reason` of the failure that a move in it shows. */
  reason: z.string().optional(),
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
