import { MAX_TEXT_CHARS } from '../../analysis/redaction/redact.js'
import { resourceOf } from '../../schemas/resource.js'
import type { Resource } from '../../schemas/telemetry.js'
import { type LogEntry, severityOfEntry } from '../../streams/ingest/logs/entry.js'
import { requestSpans } from '../../streams/ingest/logs/request.js'
import { requestInText } from '../../streams/ingest/logs/request-lines.js'
import { ownerOfFile } from '../files/file-name.js'
import { BrokenRow, type Intake } from '../intake.js'
import { continuationOf } from './line-formats.js'

const SAME_ENTRY_US = 1e6
/** A line that names an exception, as the last of a Python traceback and Java's innermost cause do. */
const CAUSE = /^(Caused by: |(\w+\.)*[A-Z]\w+: )/
const MAX_CAUSE_CHARS = 500

interface OpenEntry {
  position: number
  timeUs: number
  entry: LogEntry
  lastCause: string
}

/** A stack trace that is too long loses its middle, because its end names the cause. */
function shortened({ entry: { text }, lastCause }: OpenEntry): string {
  if (text.length <= MAX_TEXT_CHARS || !lastCause) return text
  const end = text.lastIndexOf('\n', MAX_TEXT_CHARS - MAX_CAUSE_CHARS - 3)
  return end < 0 || text.lastIndexOf(lastCause, end) >= 0 ? text : `${text.slice(0, end)}\n…\n${lastCause}`
}

/** Turns a file's log entries into records, keeping each stack trace with the line that it follows. */
export class LogEntries {
  /** Each owner's latest entry, which may yet go on. */
  private readonly open = new Map<Resource, OpenEntry>()
  private latest: Resource | undefined
  private fileOwner: Resource | undefined
  private requests = 0

  constructor(private readonly intake: Intake) {}

  /** An entry with no time goes on with the one before. */
  take(entry: LogEntry, timeUs: number | undefined): void {
    const resource = (timeUs === undefined && !entry.owner && this.latest) || this.ownerOf(entry)
    const before = this.open.get(resource)
    const mayGoOn = before && !entry.severity && Math.abs((timeUs ?? 0) - before.timeUs) < SAME_ENTRY_US
    const more = timeUs === undefined ? entry.text : mayGoOn ? continuationOf(before.entry.text, entry.text) : undefined
    if (before && more !== undefined) {
      if (before.entry.text.length <= MAX_TEXT_CHARS && more) before.entry.text += `\n${more}`
      if (CAUSE.test(more)) before.lastCause = more.slice(0, MAX_CAUSE_CHARS)
      return
    }
    if (timeUs === undefined) throw new BrokenRow('it has no time')
    if (before) this.close(resource, before)
    this.latest = resource
    this.open.set(resource, { position: this.intake.position, timeUs, entry, lastCause: '' })
  }

  end(): void {
    for (const [resource, open] of this.open) this.close(resource, open)
    this.open.clear()
  }

  /** Adds a whole entry, and the spans of its request if it is a line of an access log. */
  add(entry: LogEntry, timeUs: number, resource = this.ownerOf(entry)): void {
    const { intake } = this
    const { severity, priority, text, traceId, spanId } = entry
    intake.add({
      signal: 'log',
      timeUs,
      resource,
      severity: priority ? severityOfEntry(entry) : severity,
      text,
      traceId,
      spanId,
    })
    const request = entry.request ?? requestInText(text)
    // The last lines of a snapshot's pods are too few for a baseline, and would pass for traces.
    if (!request || intake.isSnapshot) return
    if (Number.isNaN(request.durationUs))
      intake.notes.add('it logs requests without durations, which give a failure rate and no latency')
    for (const span of requestSpans(request, resource, timeUs, this.requests++)) intake.add(span)
  }

  /** A line that names only its host still belongs to the file's service. */
  private ownerOf({ owner }: LogEntry): Resource {
    if (owner?.service) return owner
    this.fileOwner ??= ownerOfFile(this.intake, { ofLog: true })
    return owner ? resourceOf({ ...owner, service: this.fileOwner.service }) : this.fileOwner
  }

  private close(resource: Resource, open: OpenEntry): void {
    const { intake } = this
    const { position } = intake
    const { entry, timeUs } = open
    entry.text = shortened(open)
    entry.severity = severityOfEntry(entry)
    intake.row(open.position, entry, () => this.add(entry, timeUs, resource))
    intake.position = position
  }
}
