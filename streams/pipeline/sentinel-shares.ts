// How environments are divided among the partitions of the summaries topic, and so among the sentinels.
import { createHash } from 'node:crypto'
import { mapTables } from '../../analysis/summaries/merge.js'
import type { WindowSummary } from '../../schemas/summary.js'
import { DEFAULT_ENVIRONMENT } from '../../schemas/telemetry.js'
import type { Pipeline } from './pipeline.js'
import { type Assignment, partitionsOf, type TopicPartition } from './stage.js'

/** On a progress message: among how many partitions its windows were divided. Absent means 1. */
export const SENTINEL_PARTITIONS_HEADER = 'faultline-sentinel-partitions'

/** The partition whose sentinel stores and watches an environment. */
export const partitionOfEnvironment = (environment: string, partitions: number): number =>
  createHash('sha256').update(environment).digest().readUInt32BE() % partitions

/** The partitions that the windows are divided among. */
export async function sentinelPartitions(
  { topics, config }: Pipeline,
  kafka: Pick<Assignment, 'partitionCount'>,
): Promise<TopicPartition[]> {
  const available = await kafka.partitionCount(topics.summaries)
  return partitionsOf(topics.summaries, Math.min(available, config.kafka.sentinelPartitions))
}

/** What states no environment may join any named one, so every partition needs it. */
export const isNeededBy = (environment: string, partition: number, partitions: number): boolean =>
  environment === DEFAULT_ENVIRONMENT || partitionOfEnvironment(environment, partitions) === partition

/** What one partition needs of a window. Other environments' placements decide where telemetry that states none goes. */
export function shareFor(summary: WindowSummary, partition: number, partitions: number): WindowSummary {
  const { environment, placements } = summary
  if (isNeededBy(environment, partition, partitions)) return summary
  const { cluster: _, ...rest } = summary
  return { ...rest, ...mapTables(() => []), placements }
}
