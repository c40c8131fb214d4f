import type { LogQuery, Source } from '../../activities/tools/sources.js'
import { hasWords } from '../../activities/tools/tool.js'
import { groupBy } from '../../analysis/collections.js'
import { redactor } from '../../analysis/redaction/redact.js'
import type { Config } from '../../schemas/config/config.js'
import { serviceOfPod } from '../../schemas/resource.js'
import type { Resource, SpanRecord, TelemetryRecord } from '../../schemas/telemetry.js'
import type { Recording } from '../recording.js'
import { lineOf } from './line.js'
import { inEnvironment, recordsIn } from './reader.js'

function belongsTo({ service, instance, namespace, node }: Resource, entity: LogQuery['entity']): boolean {
  if (!entity) return true
  if (entity.kind === 'node') return !service && node === entity.name
  const isNamed = service === entity.name || serviceOfPod(instance) === entity.name
  return isNamed && (!namespace || !entity.namespace || namespace === entity.namespace)
}

/** The lines of a snapshot's pods, read as any log is. Only a log with times is among the recording's records. */
function podLines({ cluster }: Recording, config: Config): TelemetryRecord[] {
  const { logs = [], atMs: takenMs = 0 } = cluster?.state ?? {}
  const streams = [...groupBy(logs, ({ namespace, source }) => `${namespace}/${source}`).values()].map((own) => ({
    stream: { app: serviceOfPod(own[0]?.source ?? ''), namespace: own[0]?.namespace },
    values: own.map(({ text, atMs = takenMs }) => [Math.min(atMs, takenMs - 1), text]),
  }))
  return inEnvironment(recordsIn(streams, config), cluster?.environment).map(redactor(config))
}

/** Every line and span of a recording, of which the store has only examples. Each query reads it again. */
export function recordingSource(recording: Recording, config: Config): Source {
  const hasOne = (recording.environments?.length ?? 1) === 1
  let ofPods: TelemetryRecord[] | undefined
  return {
    fromMs: recording.fromMs,
    async lines({ environment, fromMs, toMs, entity, words, limit }) {
      const isWanted = ({ signal, timeUs, resource }: TelemetryRecord): boolean =>
        signal === 'log' &&
        timeUs >= fromMs * 1000 &&
        timeUs < toMs * 1000 &&
        (hasOne || resource.environment === environment) &&
        belongsTo(resource, entity)
      const holdsWords = (record: TelemetryRecord): boolean => 'text' in record && hasWords(record.text, words)
      let found: TelemetryRecord[] = []
      if (toMs > recording.fromMs) {
        for await (const batch of recording.batches()) {
          if ((batch[0]?.timeUs ?? 0) >= toMs * 1000) break
          found = found.concat(batch.filter((record) => isWanted(record) && holdsWords(record))).slice(-limit)
        }
      }
      ofPods ??= podLines(recording, config)
      const all = [...found, ...ofPods.filter((record) => isWanted(record) && holdsWords(record))]
      return all
        .sort((a, b) => a.timeUs - b.timeUs)
        .slice(-limit)
        .flatMap((record) => lineOf(record, words))
    },

    async trace(traceId, { toMs }) {
      const bare = (id: string): string => id.toLowerCase().replace(/^0+/, '')
      const wanted = bare(traceId)
      const spans: SpanRecord[] = []
      for await (const batch of recording.batches()) {
        if ((batch[0]?.timeUs ?? 0) > toMs * 1000) break
        for (const record of batch) {
          if (record.signal === 'span' && record.timeUs <= toMs * 1000 && bare(record.traceId) === wanted)
            spans.push(record)
        }
      }
      return spans
    },
  }
}
