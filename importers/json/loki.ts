import { z } from 'zod'
import { isObject } from '../../schemas/json.js'
import { type Attributes, firstText, textOf } from '../../streams/ingest/meaning/attributes.js'
import { ownerByLabels } from '../../streams/ingest/meaning/prometheus.js'
import { severityOf } from '../../streams/ingest/meaning/severity.js'
import type { Intake } from '../intake.js'
import { validRow } from '../intake.js'
import type { LineContext, LogLines } from '../logs/log-lines.js'

const Entry = z.tuple([z.union([z.string(), z.number()]), z.string()], z.unknown())

function contextOf(labels: Attributes): LineContext {
  return {
    owner: ownerByLabels(labels),
    severity: severityOf(firstText(labels, ['level', 'detected_level', 'severity_text'])),
    traceId: firstText(labels, ['trace_id', 'traceID', 'traceId', 'traceid']),
    spanId: firstText(labels, ['span_id', 'spanID', 'spanId', 'spanid']),
  }
}

/** A stream from the query or push API, or one line as logcli and Grafana's download write it. */
export function readLoki(value: Record<string, unknown>, intake: Intake, log: LogLines): boolean {
  const described = value.stream ?? value.labels ?? value.fields
  const entries = typeof value.line === 'string' ? [[value.timestamp, value.line]] : value.values
  if (!isObject(described) || !Array.isArray(entries)) return false
  intake.format = 'Loki JSON'
  const labels = new Map(Object.entries(described))
  const ofStream = contextOf(labels)
  // Loki answers newest first, and a stack trace has to be read oldest first.
  const backward = Number(entries[0]?.[0]) > Number(entries.at(-1)?.[0])
  for (const entry of backward ? entries.toReversed() : entries) {
    intake.item(entry, () => {
      const [time, line, metadata] = validRow(Entry, entry)
      const own = isObject(metadata) ? [metadata, metadata.structuredMetadata, metadata.parsed].filter(isObject) : []
      const context = own.length ? contextOf(new Map([...labels, ...own.flatMap(Object.entries)])) : ofStream
      log.line(line, { ...context, timeUs: log.timeParser.read(textOf(time)) })
    })
  }
  return true
}
