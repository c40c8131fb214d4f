import type { Config } from '../../schemas/config/config.js'
import type { OtlpSignal } from '../ingest/otlp/decode.js'

const HOUR_MS = 3_600_000
/** Short, because a message that cannot be read cannot be redacted. */
export const DEAD_LETTER_LIFETIME_MS = 6 * HOUR_MS
/** Leaves time for a segment to close, and for the broker's periodic check to remove it. */
export const DEAD_LETTER_RETENTION_MS = 5.25 * HOUR_MS

export interface PipelineNames {
  otlp: Record<OtlpSignal, string>
  topics: Record<'records' | 'summaries' | 'diagnoses' | 'deadLetters', string>
  groups: Record<'router' | 'summarizer' | 'sentinel', string>
}

export interface Pipeline extends PipelineNames {
  config: Config
  windowMs: number
  /** In a replay only the sender's clock marks close windows, so the wall clock has no say in the result. */
  mode: 'live' | 'replay'
}

export interface TopicSpec {
  topic: string
  partitions: number
  /** Unset: the broker's default. */
  retentionMs?: number
}

export function pipelineNames({ prefix, topics }: Pick<Config['kafka'], 'prefix' | 'topics'>): PipelineNames {
  return {
    otlp: topics,
    topics: {
      records: `${prefix}.records`,
      summaries: `${prefix}.summaries`,
      diagnoses: `${prefix}.diagnoses`,
      deadLetters: `${prefix}.dead-letters`,
    },
    groups: { router: `${prefix}.router`, summarizer: `${prefix}.summarizer`, sentinel: `${prefix}.sentinel` },
  }
}

export function otlpTopicSpecs({ otlp }: PipelineNames, partitions: number): TopicSpec[] {
  return Object.values(otlp).map((topic) => ({ topic, partitions }))
}

export function topicSpecs(pipeline: Pipeline): TopicSpec[] {
  const { topics } = pipeline
  const { partitions, sentinelPartitions } = pipeline.config.kafka
  return [
    ...otlpTopicSpecs(pipeline, partitions),
    // Only its last few minutes are ever read again, and a large system writes gigabytes an hour.
    { topic: topics.records, partitions, retentionMs: 6 * HOUR_MS },
    { topic: topics.summaries, partitions: sentinelPartitions, retentionMs: 7 * 24 * HOUR_MS },
    { topic: topics.diagnoses, partitions: 1, retentionMs: 30 * 24 * HOUR_MS },
    { topic: topics.deadLetters, partitions: 1, retentionMs: DEAD_LETTER_RETENTION_MS },
  ]
}
