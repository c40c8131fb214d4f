import { clockTime, timeNear } from '../../io/time-text.js'
import type { Scope } from '../../schemas/case-file.js'
import { InputError } from '../../schemas/errors.js'
import { parseTime } from '../../schemas/exact-time.js'
import { isObject } from '../../schemas/json.js'
import { DEFAULT_ENVIRONMENT } from '../../schemas/telemetry.js'
import type { ToolResult } from '../../schemas/tools.js'
import { listChanges } from './changes.js'
import { contextOf } from './context.js'
import { getEntity, listEntities } from './entities.js'
import { getIncident, listIncidents } from './incidents.js'
import { getKubernetesObjects } from './kubernetes.js'
import { searchLogs } from './logs.js'
import { resultOf } from './result.js'
import { getSeries } from './series.js'
import { runSop } from './sop.js'
import type { Tool, ToolDependencies } from './tool.js'
import { getTrace } from './trace.js'
import type { View } from './view.js'
import { Views } from './views.js'

/** About 1,000 tokens. */
const RESULT_CHARACTERS = 3500
const MAX_QUERY_CHARACTERS = 1000

export const TOOLS: readonly Tool[] = [
  listEntities,
  getEntity,
  getSeries,
  searchLogs,
  getTrace,
  listChanges,
  getKubernetesObjects,
  runSop,
  listIncidents,
  getIncident,
]

export interface Toolbox {
  /**
   * Calls a tool on a scope. The arguments `from` and `to` move the range, but never past the scope's end. A mistake in
   * the call, or a source that is down, is in the result; only a failure of the store is thrown.
   */
  call(scope: Scope, name: string, args: unknown, maxCharacters?: number): Promise<ToolResult>
}

/** Strict servers make a model write every argument, so null and '' stand for unset. */
export function withoutBlanks(args: unknown): unknown {
  if (!isObject(args)) return args ?? {}
  return Object.fromEntries(Object.entries(args).filter(([, value]) => (value ?? '') !== ''))
}

function spellCall(name: string, args: unknown): string {
  const entries = isObject(args) ? Object.entries(args).sort(([a], [b]) => (a < b ? -1 : 1)) : []
  const call = `${name}(${entries.map(([key, value]) => `${key}=${JSON.stringify(value)}`).join(', ')})`
  return call.slice(0, MAX_QUERY_CHARACTERS)
}

function parseArguments({ name, parameters }: Tool, args: unknown): Record<string, unknown> {
  const { data, error } = parameters.safeParse(args)
  if (data) return data
  const issues = error.issues.map(({ path, message }) => [path.join('.'), message].filter(Boolean).join(': '))
  throw new InputError(`${issues.join('; ')}. ${name} takes ${Object.keys(parameters.shape).join(', ')}`)
}

/** A range that names only its end keeps the scope's length. */
function rangeOf(scope: Scope, { from, to }: Record<string, unknown>, zone?: string): Scope {
  const toMs = to === undefined ? scope.toMs : Math.min(scope.toMs, parseTime('to', String(to), zone))
  const usualMs = toMs > scope.fromMs ? scope.fromMs : toMs - (scope.toMs - scope.fromMs)
  const fromMs = from === undefined ? usualMs : parseTime('from', String(from), zone)
  if (fromMs >= toMs) throw new InputError(`from must be earlier than ${new Date(toMs).toISOString()}`)
  return { ...scope, fromMs, toMs }
}

function describeRange({ scope: { environment, fromMs, toMs }, hasData }: View): string {
  const range = `${clockTime(fromMs)} to ${timeNear(new Date(toMs).toISOString(), new Date(fromMs).toISOString())}`
  const where = environment === DEFAULT_ENVIRONMENT ? '' : `, environment ${environment}`
  return `${range}${where}.${hasData ? '' : ' No telemetry is stored for this range.'}`
}

export function createToolbox(dependencies: ToolDependencies): Toolbox {
  const { config } = dependencies
  const views = new Views(dependencies)

  return {
    async call(whole, name, given, maxCharacters = RESULT_CHARACTERS) {
      const args = withoutBlanks(given)
      const query = spellCall(name, args)
      const degraded = new Set<string>()
      try {
        const tool = TOOLS.find((each) => each.name === name)
        if (!tool) throw new InputError(`there is no such tool; there are ${TOOLS.map((each) => each.name).join(', ')}`)
        const parsed = parseArguments(tool, args)
        const scope = rangeOf(whole, parsed, config.input.timezone)
        const context = contextOf(dependencies, scope, () => views.of(scope, scope.fromMs < whole.fromMs), degraded)
        const answer = await tool.run(parsed, context)
        const header = 'from' in tool.parameters.shape ? describeRange(await context.view()) : ''
        return resultOf(query, header, answer, [...degraded], maxCharacters)
      } catch (error) {
        if (!(error instanceof InputError)) throw error
        const text = [`Error: ${error.message}`, ...degraded].join('\n').slice(0, maxCharacters)
        return { query, text, evidence: [], degraded: [...degraded], error: error.message.slice(0, maxCharacters) }
      }
    },
  }
}
