import type { GivenVerdict, IncidentRecord } from './incident-record.js'

export interface TimelineEntry {
  atMs: number
  text: string
  note?: string
}

export function describeVerdict({ judgement, cause, by, rejected }: GivenVerdict): string {
  const who = by ? ` by ${by}` : ''
  if (!cause) return `Marked wrong${who}${rejected ? `: it was not ${rejected}` : ''}.`
  const family = cause.family === 'unknown' ? '' : ` (${cause.family})`
  return `${judgement === 'confirmed' ? 'Confirmed' : 'Corrected'}${who}: the cause was ${cause.name}${family}.`
}

/** What happened, and what Faultline and people made of it, in order of time. */
export function timelineOf({ diagnosis, verdicts = [], alerts = [] }: IncidentRecord): TimelineEntry[] {
  const { kind, startedAt, detectedAt, resolvedAt, revisions } = diagnosis
  const at = (time: string | undefined, text: string): TimelineEntry[] =>
    time ? [{ atMs: Date.parse(time), text }] : []
  const turns = revisions.filter(({ cause }, index) => cause !== revisions[index - 1]?.cause)
  return [
    ...at(startedAt, kind === 'blind' ? 'Telemetry stopped.' : 'The trouble began.'),
    ...at(detectedAt, 'The incident opened.'),
    ...turns.flatMap(({ asOf, cause }) =>
      at(asOf, cause ? `Faultline suspected ${cause}.` : 'Faultline found no cause.'),
    ),
    ...alerts.flatMap(({ alert, component, receivedAt }) => {
      const name = `The alert ${alert.labels.alertname}${component ? ` about ${component}` : ''}`
      // Alertmanager writes the year 1 for a time that is not set.
      const [startsAt, endsAt] = [alert.startsAt, alert.endsAt].map((time) =>
        Date.parse(time ?? '') > 0 ? time : undefined,
      )
      return [
        ...at(startsAt ?? receivedAt, `${name} fired.`),
        ...(alert.status === 'resolved' ? at(endsAt, `${name} ended.`) : []),
      ]
    }),
    ...at(resolvedAt, 'The incident resolved.'),
    ...verdicts.map((verdict) => ({ atMs: verdict.givenAtMs, text: describeVerdict(verdict), note: verdict.note })),
  ].sort((a, b) => a.atMs - b.atMs)
}
