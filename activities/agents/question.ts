// Answers a question about an incident, with the experts' tools and the Reviewer's check of what it cites.
import { z } from 'zod'
import { redactNote } from '../../analysis/redaction/note.js'
import type { Scope } from '../../schemas/case-file.js'
import { blamed, type Diagnosis, type Evidence } from '../../schemas/diagnosis.js'
import { addUsage, NO_USAGE, RULES, tokensOf } from '../../schemas/model.js'
import type { Answer } from '../../schemas/question.js'
import type { Brief, ToolCall } from '../../schemas/team.js'
import { scopeOf } from '../gather.js'
import type { Ask } from '../model/ask.js'
import { ModelError } from '../model/error.js'
import { modelFor } from '../model/settings.js'
import { checkFor } from '../sops/question-topics.js'
import type { ToolDependencies } from '../tools/tool.js'
import { createToolbox } from '../tools/toolbox.js'
import { cited, clockOf, hasMoved, isChange } from './citations.js'
import { boundedCitations, boundedProse } from './expert.js'
import { describeCall, lookUp } from './lookups.js'
import { briefOf, quoted } from './prompt-context.js'
import { answerParts } from './prompts.js'
import { takeTurn } from './turn.js'
import { checkCitations } from './verify.js'

/** For a range that `diagnose` explained: how long before its onset the tools look. */
const LEAD_IN_MS = 60_000
const MAX_SHOWN_FACTS = 5
const REMEMBERED_ANSWERS = 3
const MAX_QUOTED_CHARACTERS = 1000
const NO_TELEMETRY =
  'The store holds no telemetry of this time, so the tools could add little to the diagnosis. ' +
  'If it came from files, give them to "faultline ask" with --telemetry.'

interface Inquiry {
  diagnosis: Diagnosis
  question: string
  brief: Brief
  lookUp(call: ToolCall): Promise<unknown>
}
type Said = Pick<Answer, 'reasoner' | 'text' | 'evidence'>

/** Gives why there is no answer, if there is none. */
async function byModel({ store, config }: ToolDependencies, ask: Ask, inquiry: Inquiry) {
  const { diagnosis, question, brief } = inquiry
  const { maxTurns, tokensPerIncident } = config.model
  const earlier = await store.answers.about(diagnosis.incidentId, REMEMBERED_ANSWERS)
  const task = [
    `The diagnosis: ${quoted(diagnosis.summary)}`,
    ...earlier.map((one) => `Asked before: ${quoted(one.question)}, and answered ${quoted(one.text)}`),
    `The engineer on call asks: ${quoted(question, MAX_QUOTED_CHARACTERS)}`,
    'Answer in a few sentences, and cite the evidence. If it does not say, say so.',
  ]
  const formFor = (facts?: readonly Evidence[]) => {
    const { words, evidence } = answerParts('your answer', config.model, facts)
    return z.object({ answer: words, evidence })
  }
  let [usage, longestOutput, refusals] = [NO_USAGE, 0, [] as string[]]
  try {
    for (let turn = 1; turn <= maxTurns + 1 && refusals.length < 2; turn++) {
      const refused = refusals.map((reason) => `The Reviewer refused your answer: ${quoted(reason)}. Correct it.`)
      const move = await takeTurn(ask, config, {
        ...{ agent: 'detective', brief, task: [...task, ...refused], formFor, longestOutput },
        tokens: tokensPerIncident - tokensOf(usage),
        actions: turn < maxTurns ? callsFor(inquiry).filter(() => turn === 1) : undefined,
      })
      usage = addUsage(usage, move.usage)
      longestOutput = Math.max(longestOutput, move.usage.outputTokens)
      for (const call of move.calls ?? []) await inquiry.lookUp(call)
      if (move.calls) continue
      const citations = boundedCitations(move.reply?.evidence ?? [])
      const error = move.problem ?? checkCitations(citations, brief)?.error
      if (error) refusals = [...refusals, error]
      else if (!move.reply) break
      else {
        const evidence = cited(brief, [...new Set(citations.map(({ id }) => id))])
        return { usage, said: { reasoner: usage.model, text: boundedProse(move.reply.answer), evidence } }
      }
    }
  } catch (error) {
    if (!(error instanceof ModelError)) throw error
    refusals = [error.message]
  }
  return { usage, trouble: refusals.at(-1) ?? 'too few of model.tokensPerIncident were left for a prompt' }
}

/** The calls that the words of a question ask for: on the entity that it names, or else on the first cause. */
function callsFor({ diagnosis: { causes, evidence, calls }, question }: Inquiry): ToolCall[] {
  const words = question.toLowerCase().split(/[^\w./-]+|\.(?!\w)/)
  const known = [...evidence.map(blamed), ...calls.flatMap(({ caller, callee }) => [caller, callee])]
  const named = known.find((name) => words.includes(name.toLowerCase()))
  const service = named ?? (causes[0] && blamed(causes[0]))
  const { tool, roles = [], matching = [] } = checkFor(question) ?? {}
  if (tool === 'changes') return [{ tool: 'list_changes', arguments: { service: named } }]
  if (tool === 'logs') return [{ tool: 'search_logs', arguments: { service, text: matching[0] } }]
  if (tool === 'signals') return roles.map((role) => ({ tool: 'get_series', arguments: { service, role } }))
  return [service ? { tool: 'get_entity', arguments: { service } } : { tool: 'list_entities', arguments: {} }]
}

function ownEvidence({ tool, arguments: { service, role } }: ToolCall, { evidence }: Diagnosis): Evidence[] {
  return evidence
    .filter((fact) => blamed(fact) === (service ?? blamed(fact)) && fact.role === (role ?? fact.role))
    .filter(
      (fact) => (tool !== 'list_changes' || isChange(fact)) && (tool !== 'search_logs' || fact.modality === 'log'),
    )
}

/** With no model, the answer is what the tools find on the question's topic. */
async function byRule(inquiry: Inquiry): Promise<Said> {
  const { brief, diagnosis } = inquiry
  const calls = callsFor(inquiry)
  const isAsked = (call: ToolCall): boolean => calls.some((one) => describeCall(one) === describeCall(call))
  for (const call of calls) await inquiry.lookUp(call)
  const ids = brief.lookups.filter(({ call }) => isAsked(call)).flatMap(({ evidence }) => evidence)
  // The diagnosis outlives the telemetry that it was made from.
  const found = ids.length > 0 ? cited(brief, [...new Set(ids)]) : calls.flatMap((call) => ownEvidence(call, diagnosis))
  const moved = found.filter(hasMoved)
  const [first] = diagnosis.causes
  const began = `The trouble${first ? ` in ${blamed(first)}` : ''} began at ${clockOf(diagnosis.startedAt)} UTC.`
  const topic = calls[0]?.tool === 'list_changes' ? 'No deploy or other change' : 'Nothing of the kind'
  const none = found.length > 0 ? 'Nothing of the kind changed.' : `${topic} was seen.`
  const text = moved.length > 0 ? `This is what changed. ${began}` : none
  return { reasoner: RULES, text, evidence: (moved.length ? moved : found).slice(0, MAX_SHOWN_FACTS) }
}

async function scopeFor(
  { store }: ToolDependencies,
  { incidentId, environment, startedAt, asOf }: Diagnosis,
): Promise<Scope> {
  const incident = await store.incidents.get(incidentId)
  const toMs = Date.parse(asOf)
  return incident ? scopeOf(incident, toMs) : { environment, fromMs: Date.parse(startedAt) - LEAD_IN_MS, toMs }
}

/** Answers, and stores the answer with its incident. If the model fails, the rules answer. */
export async function answerQuestion(
  dependencies: ToolDependencies,
  ask: Ask,
  diagnosis: Diagnosis,
  { question: asked, by }: Pick<Answer, 'question' | 'by'>,
): Promise<Answer> {
  const { store, config } = dependencies
  const askedAt = new Date().toISOString()
  const question = redactNote(asked, config) ?? ''
  const [toolbox, scope, brief] = [
    createToolbox(dependencies),
    await scopeFor(dependencies, diagnosis),
    briefOf(diagnosis),
  ]
  const inquiry = { diagnosis, question, brief, lookUp: (call: ToolCall) => lookUp(toolbox, scope, brief, call) }
  const { usage, said, trouble } = modelFor(config, 'detective') ? await byModel(dependencies, ask, inquiry) : {}
  const { evidence, ...words } = said ?? (await byRule(inquiry))
  const made = brief.lookups.filter(({ mistake }) => mistake !== 'repetition')
  const [last] = await store.series.windows(scope.environment, scope.toMs, 1)
  const isStored = (last?.endMs ?? 0) > scope.fromMs || dependencies.unclosed?.().length
  const answer: Answer = {
    ...{ incidentId: diagnosis.incidentId, askedAt, by, question, ...words, usage },
    evidence: evidence.map((fact) => ({ ...fact, points: [] })),
    lookups: made.map(({ call }) => describeCall(call)),
    degraded: [
      ...(isStored ? [] : [NO_TELEMETRY]),
      ...(trouble ? [`The model gave no answer that holds: ${trouble}`] : []),
      ...new Set(made.flatMap(({ degraded = [] }) => degraded)),
    ],
  }
  await store.answers.add(answer)
  return answer
}
