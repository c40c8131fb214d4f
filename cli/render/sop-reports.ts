import { percent } from '../../activities/knowledge/wording.js'
import type { Gaps } from '../../activities/sops/authoring/coverage.js'
import type { Tally, TransitionReport } from '../../activities/sops/authoring/transitions.js'
import { compileByRule, ROLES } from '../../activities/sops/plan.js'
import { describeCheck } from '../../activities/tools/check.js'
import { aligned } from '../../io/number-text.js'
import { counted, plain } from '../../io/terminal.js'
import { Family } from '../../schemas/diagnosis.js'
import type { Sop, SopTrial } from '../../schemas/sop.js'

const MAX_LISTED = 20
const SUSPECT = 'the suspect'

export function describeTrial({ incidents, fitted, found, confirmed, refuted }: SopTrial): string {
  if (incidents === 0) return 'There was no stored incident to try it on.'
  const fit = `It fits ${fitted} of ${counted(incidents, 'stored incident')}`
  if (fitted === 0) return `${fit}.`
  return `${fit} and finds something in ${found}; its suspect was confirmed in ${confirmed} and refuted in ${refuted}.`
}

/** How the steps that are written only in words are read. */
export function describePlan(sop: Sop): string[] {
  const plan = compileByRule(sop)
  return sop.steps.flatMap(({ check }, index) => {
    if (check) return []
    const planned = plan.find(({ step }) => step === index + 1)
    return `Step ${index + 1} ${planned ? `runs ${describeCheck(planned.check, SUSPECT)}` : 'names no signal; only a model can compile it'}.`
  })
}

/** When an SOP comes into play, and what it does then. */
export function describeUse(headline: string, sop: Sop, trial: SopTrial): string {
  const { family, parent, components = [], when = [], steps, next } = sop
  const conditions = [
    family && `for ${family} faults`,
    parent && `after ${parent}`,
    components.length > 0 && `in ${components.join(', ')}`,
    when.length > 0 && `when ${when.map((check) => describeCheck(check, SUSPECT)).join(' or ')} finds something`,
  ].filter(Boolean)
  const size = `It has ${counted(steps.length, 'step')} to check and ${next.length} for a person.`
  const lines = [`It runs ${conditions.join(', ')}.`, size, ...describePlan(sop), describeTrial(trial)]
  return [headline, ...lines.map((line) => `  ${line}`)].map(plain).join('\n')
}

function section(items: readonly string[], heading: string, ifNone?: string): string[] {
  if (items.length === 0) return ifNone ? [ifNone] : []
  const more = items.length > MAX_LISTED ? [`and ${items.length - MAX_LISTED} more (see --json)`] : []
  return [heading, ...[...items.slice(0, MAX_LISTED), ...more].map((item) => `  ${plain(item)}`)]
}

export function renderGaps(
  { families, roles, metrics, steps, broken }: Gaps,
  sops: number,
  signalsSeen: number,
): string {
  return [
    `${counted(sops, 'SOP')} checked.`,
    ...section(
      families,
      'Failure families with no general SOP:',
      `All ${Family.options.length} failure families have a general SOP.`,
    ),
    ...section(
      roles,
      'Kinds of signal that no SOP asks about:',
      `All ${ROLES.length} kinds of signal are asked about.`,
    ),
    ...section(
      metrics,
      'Metrics that no tool knows the meaning of (give them a role under metricRoles, or name them in a check):',
      signalsSeen > 0
        ? 'Every metric seen in this store has a role.'
        : 'This store has no telemetry yet, so no metric was checked.',
    ),
    ...section(steps, 'Steps that no tool can answer by rule:'),
    ...section(broken, 'SOPs that cannot run:'),
  ].join('\n')
}

export function renderRules({ all, transitions, sops }: TransitionReport): string {
  const figures = ({ runs, judged, rightPlace, right }: Tally): string[] => [
    ...[runs, judged].map(String),
    ...[rightPlace, right].map((count) => (judged > 0 ? percent(count / judged) : '-')),
  ]
  const titles = ['RUNS', 'JUDGED', 'RIGHT PLACE', 'AND FAMILY']
  const rules = transitions.map((rule) => [rule.after, rule.tool + (rule.why ? '' : ' (off rule)'), ...figures(rule)])
  const bySop = sops.map((sop) => [sop.name, ...figures(sop)])
  return [
    ...aligned([['AFTER', 'ACTION', ...titles], ...rules, ['any', '', ...figures(all)]], 2),
    ...(bySop.length > 0 ? ['', ...aligned([['SOP RUN', ...titles], ...bySop])] : []),
    '',
    all.judged > 0
      ? 'Shares are of the runs that have feedback. They show what went with right answers, not what caused them.'
      : 'No run has feedback yet; "faultline feedback" gives it.',
  ].join('\n')
}
