import { historyWindows } from '../../analysis/history.js'
import type { Pipeline } from './pipeline.js'
import type { Assignment, Position } from './stage.js'

/** At the first start, a fault that ended longer ago than this is not announced. */
const ANNOUNCED_MS = 5 * 60_000

const warmUpMs = ({ config, windowMs }: Pipeline): number => config.live.warmUp ?? historyWindows(windowMs) * windowMs

/** The router's positions, with a topic that it has never read moved up to where the warm-up begins. */
export async function startingPositions(
  pipeline: Pipeline,
  assignment: Assignment,
  topic: string,
): Promise<Position[]> {
  const positions = assignment.positions.filter((position) => position.topic === topic)
  if (pipeline.mode === 'replay' || positions.every(({ metadata }) => metadata)) return positions
  const offsets = await assignment.offsetsAt(topic, Date.now() - warmUpMs(pipeline))
  return positions.map((position) =>
    position.metadata
      ? position
      : { ...position, offset: Math.max(position.offset, offsets.get(position.partition) ?? 0) },
  )
}

/**
 * Asked at the first start: the event time up to which telemetry only warms the baselines. It is 0 if all that will be
 * read has only just come, so that an old recording can be sent to a new service.
 */
export async function endOfWarmUpMs(pipeline: Pipeline, { offsetsAt }: Pick<Assignment, 'offsetsAt'>): Promise<number> {
  if (pipeline.mode === 'replay') return 0
  const nowMs = Date.now()
  for (const topic of Object.values(pipeline.otlp)) {
    const first = await offsetsAt(topic, nowMs - warmUpMs(pipeline))
    const recent = await offsetsAt(topic, nowMs - ANNOUNCED_MS)
    if ([...first].some(([partition, offset]) => offset < (recent.get(partition) ?? 0))) return nowMs - ANNOUNCED_MS
  }
  return 0
}
