// The postmortem as Markdown, for a wiki or a ticket.
import { describeHypothesis, IN_ITS_WORDS } from '../activities/agents/wording.js'
import { quantity } from '../activities/evidence/wording.js'
import { blamed, type Diagnosis, type Evidence, stateOf, withoutCorrection } from '../schemas/diagnosis.js'
import { RULES } from '../schemas/model.js'
import type { IncidentRecord } from './incident-record.js'
import { dateAndTime, percentage, span, timeOfDay } from './pages/format.js'
import { thinned } from './pages/incident/chart.js'
import { titleOf } from './pages/parts.js'
import { describeVerdict, timelineOf } from './timeline.js'

const BARS = '▁▂▃▄▅▆▇█'
const MAX_BARS = 48

/** One line in which nothing is markup, a link or a mention. */
function escaped(text: string): string {
  return text
    .replace(/[\p{Cc}\p{Bidi_Control}]+/gu, ' ')
    .trim()
    .replace(/[\\`*_[\]<>|~&@$#]|^[-+=]|(?<=^\d+)[.)]|:(?=\/\/)/g, '\\$&')
}

const bullets = (items: string[]): string => items.map((item) => `- ${escaped(item)}`).join('\n')

const inItsWords = (text: string): string => `> ${IN_ITS_WORDS}: ${escaped(text)}`

function table(headings: string[], rows: string[][]): string {
  const lines = [headings, headings.map(() => '---'), ...rows.map((row) => row.map(escaped))]
  return rows.length > 0 ? lines.map((cells) => `| ${cells.join(' | ')} |`).join('\n') : ''
}

function section(heading: string, ...blocks: (string | undefined)[]): string[] {
  const body = blocks.flatMap((block) => block || [])
  return body.length > 0 ? [`## ${heading}`, ...body] : []
}

/** A chart in block characters. */
function sparkline({ points, unit }: Evidence): string {
  const [first, last] = [points[0], points.at(-1)]
  if (!first || !last) return ''
  const values = points.map(({ value }) => value)
  const [low, high] = [Math.min(0, ...values), Math.max(...values)]
  const bars = thinned(points, MAX_BARS).map(
    ({ value }) => BARS[Math.round(((value - low) / (high - low || 1)) * (BARS.length - 1))],
  )
  const extent = `highest ${quantity(high, unit)}, last ${quantity(last.value, unit)}`
  return `${timeOfDay(first.atMs)} ${bars.join('')} ${timeOfDay(last.atMs)} (${escaped(extent)})`
}

function describeEvidence(fact: Evidence): string {
  const { id, component, text, since, sample, traceId } = fact
  const details = [sparkline(fact), sample && `Example: ${escaped(sample)}`, traceId && `Trace ${escaped(traceId)}`]
  const head = `- **${escaped(id)}** ${escaped(`${component}: ${text}, since ${timeOfDay(since)}`)}`
  return [head, ...details.flatMap((detail) => (detail ? `  - ${detail}` : []))].join('\n')
}

function overview(diagnosis: Diagnosis): string {
  const { incidentId, environment, severity, startedAt, resolvedAt, harm, teams, correction, causes } = diagnosis
  const facts = {
    Incident: `${incidentId} in ${environment}, ${severity}, ${stateOf(diagnosis)}`,
    Began: dateAndTime(startedAt),
    Lasted: resolvedAt && span(Date.parse(resolvedAt) - Date.parse(startedAt)),
    Harm: harm,
    Teams: teams?.join(', '),
    Confidence: correction ? "a person's word" : causes[0] && percentage(causes[0].confidence),
  }
  return bullets(Object.entries(facts).flatMap(([label, value]) => (value ? `${label}: ${value}` : [])))
}

export function markdownReport(record: IncidentRecord): string {
  const { diagnosis, verdicts = [], alerts = [], answers = [] } = record
  const { summary, chain, changes, evidence, ruledOut, nextSteps = [], degraded, missing, correction } = diagnosis
  const verdict = verdicts.at(-1)
  const own = withoutCorrection(diagnosis)
  const citing = (text: string, ids: string[]): string => (ids.length > 0 ? `${text} (${ids.join(', ')})` : text)
  const candidates = own.causes.map((cause) => [
    blamed(cause),
    cause.type,
    percentage(cause.confidence),
    cause.evidence.join(', '),
  ])
  const events = timelineOf(record).map(({ atMs, text, note }) => [
    dateAndTime(atMs),
    note ? `${text} Note: ${note}` : text,
  ])
  const fired = alerts.map(({ alert, component = '', role }) => [
    alert.labels.alertname ?? '',
    component,
    role,
    alert.annotations?.summary ?? '',
  ])
  const hypotheses = (diagnosis.hypotheses ?? []).flatMap((one) => [
    escaped(citing(describeHypothesis(one), one.evidence)),
    one.explanation && inItsWords(one.explanation),
  ])
  const asked = answers.flatMap(({ question, reasoner, text, evidence: facts }) => [
    `### ${escaped(question)}`,
    reasoner === RULES ? escaped(text) : inItsWords(text),
    facts.map(describeEvidence).join('\n'),
  ])
  const blocks = [
    `# ${escaped(titleOf(diagnosis))}`,
    escaped(summary),
    overview(diagnosis),
    ...section('Verdict', verdict && escaped(describeVerdict(verdict)), verdict?.note && `> ${escaped(verdict.note)}`),
    ...section('Timeline', table(['Time', 'What happened'], events)),
    ...section('Changed just before', bullets(changes)),
    ...section(
      'From cause to impact',
      bullets(chain.map((link) => citing(`${link.component}: ${link.text}`, link.evidence))),
    ),
    ...section('Alerts', table(['Alert', 'About', 'Role', 'Summary'], fired)),
    ...section('Evidence', evidence.map(describeEvidence).join('\n')),
    ...section(
      "Faultline's own answer",
      correction && escaped(own.summary),
      table(['Candidate', 'Failure', 'Confidence', 'Evidence'], candidates),
    ),
    ...section('What the model thinks', ...hypotheses),
    ...section('Questions', ...asked),
    ...section('Ruled out', bullets(ruledOut.map((out) => citing(`${out.component}: ${out.reason}`, out.evidence)))),
    ...section('What to do next', bullets(nextSteps)),
    ...section('What the analysis lacked', bullets([...degraded, ...missing])),
  ]
  return `${blocks.join('\n\n')}\n`
}
