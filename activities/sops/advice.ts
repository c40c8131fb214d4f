import { blamed, type Evidence } from '../../schemas/diagnosis.js'
import type { Holder } from '../evidence/evidence-builder.js'
import type { Reading } from '../tools/check.js'
import { listed } from '../tools/tool.js'

const MAX_QUOTED_CHARACTERS = 160

export const PLACEHOLDER = /(?<!\$)\{([a-z]+)\}/g
/** These are known for any suspect. The others come from what a step's check found. */
export const SUSPECT_PLACEHOLDERS = ['component', 'pod']
export const FINDING_PLACEHOLDERS = ['found', 'signal', 'line', 'trace']

function shortened(text: string | undefined): string | undefined {
  return text && text.length > MAX_QUOTED_CHARACTERS ? `${text.slice(0, MAX_QUOTED_CHARACTERS)}…` : text
}

/** Uses the template of a long log line, whose start is mostly its time and ids. */
function lineOf(fact: Evidence | undefined): string | undefined {
  return fact?.sample && shortened(fact.sample.length > MAX_QUOTED_CHARACTERS ? fact.signal : fact.sample)
}

/** The advice with its names filled in, or nothing if it needs one that is not known. */
export function fillIn(advice: string | undefined, suspect: Holder, reading?: Reading): string[] {
  const values = new Map([
    ['component', blamed(suspect)],
    ['pod', suspect.component],
    ['found', listed(reading?.names ?? [])],
    ['signal', shortened(reading?.facts[0]?.signal)],
    ['line', lineOf(reading?.facts.find((fact) => fact.sample))],
    ['trace', reading?.facts.find((fact) => fact.traceId)?.traceId],
  ])
  if (!advice || [...advice.matchAll(PLACEHOLDER)].some(([, name = '']) => values.has(name) && !values.get(name))) {
    return []
  }
  return [advice.replace(PLACEHOLDER, (written, name: string) => values.get(name) ?? written)]
}
