import { SURE } from '../../schemas/diagnosis.js'
import type { Flow, FlowSuspect, Work } from '../../schemas/sop-flow.js'

const MAX_FOR_FIRST_CAUSE = 4
const MAX_FOR_OTHER_CAUSES = 2

/** Whether a person must read it for themselves: its advice was cut short, or telemetry could not answer a question. */
function leavesSomethingOut({ sop, advice, findings }: Work, shown: readonly string[]): boolean {
  const isAnswered = (step: number): boolean =>
    findings.some((finding) => finding.step === step && ['found', 'normal'].includes(finding.outcome))
  return (
    advice.some((one) => !shown.includes(one)) || sop.steps.some(({ check }, index) => !check && !isAnswered(index + 1))
  )
}

function adviceOn(flow: Flow, { name, generalAdvice }: FlowSuspect, count: number): string[] {
  const work = flow.work.filter(({ suspect, borneOut }) => suspect === name && borneOut)
  const ranked = [...work, { specificity: 0, advice: generalAdvice }].sort((a, b) => b.specificity - a.specificity)
  const shown = [...new Set(ranked.flatMap(({ advice }) => advice))].slice(0, count)
  const unread = work.find((one) => one.own && leavesSomethingOut(one, shown))?.sop
  return unread ? [...shown, `Read the rest of "${unread.title}": faultline sop show ${unread.name}`] : shown
}

/** What to do now, the most specific advice first. */
export function nextStepsOf(flow: Flow): string[] {
  const [first, ...others] = flow.suspects.filter(({ pursued }) => pursued)
  if (!first) return ['If users are affected, widen the range, and check that the services they use send telemetry.']
  return [
    ...(first.confidence < SURE ? [`No cause is clear, so read the evidence on ${first.name} before you act.`] : []),
    ...adviceOn(flow, first, MAX_FOR_FIRST_CAUSE),
    ...others.flatMap((other) => adviceOn(flow, other, MAX_FOR_OTHER_CAUSES)),
  ]
}
