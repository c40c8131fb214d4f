import { describeHypothesis, IN_ITS_WORDS } from '../../activities/agents/wording.js'
import { quotesSample } from '../../activities/evidence/wording.js'
import { percent } from '../../activities/knowledge/wording.js'
import { terminalProgress } from '../../io/progress.js'
import { counted, jsonLine, type Paint, painter, plain, wrap } from '../../io/terminal.js'
import { clockTime, timeNear } from '../../io/time-text.js'
import { blamed, type Cause, type Diagnosis, type Evidence, SURE } from '../../schemas/diagnosis.js'
import { RULES, tokensOf } from '../../schemas/model.js'

const LABEL_COLUMNS = 12
const MAX_COLUMNS = 120
const SHOWN_FACTS = 3
const SHOWN_ITEMS = 3
const SAMPLE_CHARACTERS = 200
const MIN_SHOWN_CONFIDENCE = 0.02

function nameOf(cause: Cause): string {
  return blamed(cause) === cause.component ? cause.component : `${blamed(cause)} (${cause.component})`
}

function headline({ kind, status, causes: [first], severity, correction }: Diagnosis, paint: Paint): string {
  if (kind === 'blind') return paint('red', paint('bold', 'Blind: no telemetry'))
  if (status === 'diagnosed' && first) {
    const what = paint('red', paint('bold', plain(`${nameOf(first)}: ${first.type}`)))
    return `${what}  ${correction ? "a person's word" : `${percent(first.confidence)} sure`}, ${severity}`
  }
  const guess = first ? plain(`  best guess ${nameOf(first)}: ${first.type}, ${percent(first.confidence)}`) : ''
  return paint('yellow', paint('bold', 'Inconclusive')) + guess
}

function timeline({ startedAt, detectedAt, resolvedAt, asOf }: Diagnosis): string {
  const detected = detectedAt ? [`detected ${timeNear(detectedAt, startedAt)}`] : []
  const end = resolvedAt
    ? `resolved ${timeNear(resolvedAt, startedAt)}`
    : `${detectedAt ? 'still open at' : 'examined up to'} ${timeNear(asOf, startedAt)}`
  return [clockTime(startedAt), ...detected, end].join(', ')
}

function facts({ causes: [first], evidence }: Diagnosis): string[] {
  const cited = (first?.evidence ?? []).flatMap((id) => evidence.find((fact) => fact.id === id) ?? [])
  // A sequence is the wordiest kind of fact, so plainer ones come before all but the leading one.
  const [lead, ...rest] = cited
  const isSequence = ({ role }: Evidence): number => Number(role.endsWith('sequence'))
  const shown = lead ? [lead, ...rest.sort((a, b) => isSequence(a) - isSequence(b))].slice(0, SHOWN_FACTS) : []
  const traced = shown.find(({ traceId }) => traceId)
  return shown.map((fact) => {
    const { text, sample, traceId } = fact
    const example = sample && !quotesSample(fact) ? `. Example: "${sample.slice(0, SAMPLE_CHARACTERS)}"` : ''
    return `${text}${example}${fact === traced ? ` (trace ${traceId})` : ''}`
  })
}

/** The evidence of the first cause has a row of its own. */
function hypotheses({ hypotheses: all = [], evidence }: Diagnosis): string[] {
  return all.flatMap((one) => {
    const own = one.standing === 'differs' ? evidence.filter(({ id }) => one.evidence.includes(id)) : []
    return [
      describeHypothesis(one),
      ...own.slice(0, SHOWN_FACTS).map(({ id, text }) => `${text} [${id}]`),
      ...(one.explanation ? [`${IN_ITS_WORDS}: "${one.explanation}"`] : []),
    ]
  })
}

function few(items: string[]): string[] {
  if (items.length <= SHOWN_ITEMS + 1) return items
  return [...items.slice(0, SHOWN_ITEMS), `and ${items.length - SHOWN_ITEMS} more (see --json)`]
}

function sections(diagnosis: Diagnosis): Record<string, string[]> {
  const { causes, chain, ruledOut, revisions, precedents, startedAt } = diagnosis
  const alternatives = causes
    .slice(1)
    .filter(
      (cause) => cause.confidence >= MIN_SHOWN_CONFIDENCE && !ruledOut.some((out) => out.component === blamed(cause)),
    )
  const listed = (some: Cause[]): string[] => {
    const named = some.map((cause) => `${blamed(cause)} (${cause.type}, ${percent(cause.confidence)})`)
    return named.length ? [named.slice(0, SHOWN_ITEMS).join(', ')] : []
  }
  const history = revisions
    .filter(({ cause }, index) => cause !== revisions[index - 1]?.cause)
    .map(({ asOf, cause }) => `${cause || 'nothing'} at ${timeNear(asOf, startedAt)}`)
  return {
    [causes.length || diagnosis.detectedAt ? 'Since' : 'From']: [timeline(diagnosis)],
    Faultline: diagnosis.correction ? [diagnosis.correction.original.summary] : [],
    Evidence: facts(diagnosis),
    Model: hypotheses(diagnosis),
    Spread: few(chain.filter((link) => link.stage !== 'cause').map((link) => `${link.component}: ${link.text}`)),
    Changed: few(diagnosis.changes),
    'Ruled out': few(ruledOut.map(({ component, reason }) => `${component}: ${reason}`)),
    Also: listed(alternatives.filter(({ confidence }) => confidence >= SURE)),
    'Or else': listed(alternatives.filter(({ confidence }) => confidence < SURE)),
    Missing: few(diagnosis.missing),
    Degraded: diagnosis.degraded,
    Revised: history.length > 1 ? [`blamed ${history.slice(-SHOWN_ITEMS).join(', then ')}`] : [],
    Precedent: precedents.map((past) => `${past.incidentId} (${percent(past.similarity)} alike): ${past.lesson}`),
    Rejected: few(
      (diagnosis.rejected ?? []).map(({ agent, claim, reason }) => `${agent} said ${claim}, but ${reason}`),
    ),
    Next: few(diagnosis.nextSteps ?? []),
  }
}

function footer({ incidentId, queryId, environment, reasoner, usage }: Diagnosis): string {
  const query = queryId === undefined ? [] : [`query ${queryId}`]
  const reasoned = reasoner === RULES ? `reasoned by rule${usage ? '' : ', with no model'}` : `reasoned by ${reasoner}`
  const cost =
    usage && tokensOf(usage) > 0
      ? [`${counted(tokensOf(usage), 'token')}, ${(usage.ms / 1000).toFixed(1)} s of model time`]
      : []
  return plain([`incident ${incidentId}`, ...query, `environment ${environment}`, reasoned, ...cost].join(' · '))
}

export type Terminal = { isTTY?: boolean; columns?: number }

const columnsOf = ({ columns }: Terminal): number => Math.max(40, Math.min(columns || MAX_COLUMNS, MAX_COLUMNS))

/** Each section's items, wrapped beside its label. */
export function labelledRows(sections: Record<string, string[]>, terminal: Terminal): string[] {
  const [paint, columns] = [painter(terminal), columnsOf(terminal)]
  return Object.entries(sections).flatMap(([label, items]) =>
    items
      .flatMap((item) => wrap(item, columns - LABEL_COLUMNS - 2).map((line, index) => (index ? `  ${line}` : line)))
      .map(
        (line, index) => (index ? ' '.repeat(LABEL_COLUMNS) : paint('dim', `  ${label}`.padEnd(LABEL_COLUMNS))) + line,
      ),
  )
}

export function renderDiagnosis(diagnosis: Diagnosis, terminal: Terminal): string {
  const paint = painter(terminal)
  const rows = labelledRows(sections(diagnosis), terminal)
  const top = [headline(diagnosis, paint), ...wrap(diagnosis.summary, columnsOf(terminal))]
  return [...top, '', ...rows, paint('dim', `  ${footer(diagnosis)}`), ''].join('\n')
}

export function printDiagnosis(diagnosis: Diagnosis, { json }: { json?: boolean }): void {
  terminalProgress().clear()
  process.stdout.write(`${json ? jsonLine(diagnosis) : renderDiagnosis(diagnosis, process.stdout)}\n`)
}
