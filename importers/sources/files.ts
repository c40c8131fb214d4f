import type { LogQuery, Source } from '../../activities/tools/sources.js'
import { hasWords } from '../../activities/tools/tool.js'
import { resourceOf, serviceOfPod } from '../../schemas/resource.js'
import type { LogRecord, Resource, SpanRecord, TelemetryRecord } from '../../schemas/telemetry.js'
import type { Recording } from '../recording.js'
import { lineOf } from './line.js'

function belongsTo({ service, instance, namespace, node }: Resource, entity: LogQuery['entity']): boolean {
  if (!entity) return true
  if (entity.kind === 'node') return !service && node === entity.name
  const isNamed = service === entity.name || serviceOfPod(instance) === entity.name
  return isNamed && (!namespace || !entity.namespace || namespace === entity.namespace)
}

/** The lines of a snapshot's pods, which are not among a recording's records. */
function podLines({ cluster }: Recording): LogRecord[] {
  const { logs = [], atMs: takenMs = 0 } = cluster?.state ?? {}
  return logs.map(({ source, pod = source, namespace, text, atMs = takenMs }) => ({
    ...{ signal: 'log', timeUs: (Math.min(atMs, takenMs) - 1) * 1000, severity: 0, text, traceId: '', spanId: '' },
    resource: resourceOf({
      environment: cluster?.environment,
      service: serviceOfPod(source),
      instance: pod,
      namespace,
    }),
  }))
}

/** Every line and span of a recording, of which the store has only examples. Each query reads it again. */
export function recordingSource(recording: Recording): Source {
  const hasOne = (recording.environments?.length ?? 1) === 1
  return {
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
      const all = [...found, ...podLines(recording).filter((record) => isWanted(record) && holdsWords(record))]
      return all.slice(-limit).flatMap((record) => lineOf(record, words))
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
