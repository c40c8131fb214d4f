import type { Flow, FlowSuspect } from '../schemas/sop-flow.js'

const MAX_FOR_FIRST_CAUSE = 4
const MAX_FOR_OTHER_CAUSES = 2
/** Below this confidence, the reviewer calls a diagnosis inconclusive. */
const SURE = 0.6

function adviceOn(flow: Flow, { name, generalAdvice }: FlowSuspect): string[] {
  const work = flow.work.filter(({ suspect, borneOut }) => suspect === name && borneOut)
  const advice = work.toSorted((a, b) => b.specificity - a.specificity).flatMap((one) => one.advice)
  return [...new Set(advice.length > 0 ? advice : generalAdvice)]
}

/** What to do now, the most specific advice first. */
export function nextStepsOf(flow: Flow): string[] {
  const [first, ...others] = flow.suspects.filter(({ pursued }) => pursued)
  if (!first) return ['If users are affected, widen the range, and check that the services they use send telemetry.']
  return [
    ...(first.confidence < SURE ? [`No cause is clear, so read the evidence on ${first.name} before you act.`] : []),
    ...adviceOn(flow, first).slice(0, MAX_FOR_FIRST_CAUSE),
    ...others.flatMap((other) => adviceOn(flow, other).slice(0, MAX_FOR_OTHER_CAUSES)),
  ]
}
