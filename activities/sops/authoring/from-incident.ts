import { blamed, type Diagnosis, type Evidence } from '../../../schemas/diagnosis.js'
import { type Check, MAX_SOP_TEXT_CHARACTERS, type Sop, type SopStep } from '../../../schemas/sop.js'
import { runCheck } from '../../tools/check.js'
import type { Library } from '../library.js'
import { compileByRule } from '../plan.js'
import { distinctBy, keyOfCheck } from './duplicates.js'
import type { PastRun } from './past-runs.js'
import { slugOf } from './runbook.js'

const MAX_STEPS = 6
const MAX_SIGNS = 2
const MAX_WORD_CHARACTERS = 100

const checkOn = ({ role, direction }: Evidence): Check => ({ tool: 'signals', roles: [role], direction })

/** The steps of the SOPs that ran which found something in this suspect. */
function stepsThatSolved(diagnosis: Diagnosis, suspect: string, library: Library): SopStep[] {
  return diagnosis.steps
    .flatMap(
      ({ flow }) => (flow?.tool === 'run_sop' && flow.suspect === suspect && library.get(flow.subject)?.sop) || [],
    )
    .flatMap((sop) => compileByRule(sop).map(({ step, check }) => ({ ask: sop.steps[step - 1]?.ask ?? '', check })))
    .filter(({ check }) => runCheck(check, { ...diagnosis, suspect }).outcome === 'found')
}

/** Checks for what showed on the true cause, as seen from the suspect. */
function stepsThatShow({ evidence, calls }: Diagnosis, suspect: string, cause: string): SopStep[] {
  const joins = (from: string, to: string): boolean =>
    calls.some(({ caller, callee }) => caller === from && callee === to)
  const of = cause === suspect ? 'self' : joins(suspect, cause) ? 'dependencies' : joins(cause, suspect) && 'callers'
  if (!of) return []
  return evidence
    .filter((item) => blamed(item) === cause)
    .slice(0, MAX_SIGNS)
    .map((item) => ({
      ask: `Is ${item.role} ${item.direction}${of === 'self' ? '' : ` in one of its ${of}`}?`,
      check: { ...checkOn(item), of },
    }))
}

/** An SOP for the suspect that was blamed: what showed the true cause, and what the person said of it. */
export function draftFromIncident({ diagnosis, feedback }: PastRun, library: Library): Sop | undefined {
  const [first] = diagnosis.causes
  const sign = diagnosis.evidence.find(({ id }) => id === first?.evidence[0])
  if (!feedback?.cause || !first || !sign) return undefined
  const { name, family } = feedback.cause
  const suspect = blamed(first)
  const wasRight = name === suspect && family === first.family
  const solved = wasRight ? stepsThatSolved(diagnosis, suspect, library) : []
  const steps = solved.length > 0 ? solved : stepsThatShow(diagnosis, suspect, name)
  const outcome = `${name}${family === 'unknown' ? '' : ` (${family})`}${name === suspect ? '' : `, not ${suspect}`}`
  const lesson = `In incident ${diagnosis.incidentId} these signs came from ${outcome}.`
  const advice = `${name === suspect ? '' : `Check ${name} first. `}${lesson}${feedback.note ? ` Note: ${feedback.note}` : ''}`
  // A log line names one fault exactly, where a rise in CPU does not.
  const isLine = sign.modality === 'log' && sign.role !== 'log-sequence'
  return {
    name: slugOf(`learned-${sign.role}-${suspect}`),
    title: `Seen before: ${sign.role} ${sign.direction}, taken for ${first.type}`,
    family: first.family,
    components: [suspect],
    when: [{ ...checkOn(sign), ...(isLine && { matching: [sign.signal.slice(0, MAX_WORD_CHARACTERS)] }) }],
    steps: distinctBy(steps, ({ check }) => (check ? keyOfCheck(check) : '')).slice(0, MAX_STEPS),
    next: [advice.length > MAX_SOP_TEXT_CHARACTERS ? `${advice.slice(0, MAX_SOP_TEXT_CHARACTERS - 1)}…` : advice],
  }
}
