import type { Entity } from '../../analysis/entities/directory.js'
import type { TimeRange } from '../../schemas/exact-time.js'
import type { WindowSummary } from '../../schemas/summary.js'
import type { LogRecord, SpanRecord } from '../../schemas/telemetry.js'

export interface SourceQuery extends TimeRange {
  environment: string
  entity?: Pick<Entity, 'name' | 'namespace' | 'kind'>
  /** In lower case. A line, or a metric's name, must hold them all. */
  words: readonly string[]
  /** Says what was left out of the answer. */
  degrade(message: string): void
}

export interface LogQuery extends SourceQuery {
  limit: number
}

export type SourceLine = LogRecord & { template: string }

/**
 * Telemetry that the store does not hold: the files that were given, or a live server. Its answers are redacted. It
 * throws an EnvironmentError if it is down.
 */
export interface Source {
  /** Set for a server, as in "Loki at http://loki:3100". */
  title?: string
  /** Set if it serves only this environment. */
  environment?: string
  /** Set if it has nothing from before this time. */
  fromMs?: number
  /** At most `limit` of the lines, the latest of them, oldest first. */
  lines?(query: LogQuery): Promise<SourceLine[]>
  trace?(traceId: string, query: SourceQuery): Promise<SpanRecord[]>
  /** The id of a failed trace through the entity, or else of a slow one. */
  exampleTrace?(query: SourceQuery): Promise<string | undefined>
  metrics?(query: SourceQuery): Promise<WindowSummary[]>
}
