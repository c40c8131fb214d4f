// The ceiling and the floor: what the best possible model could add, and what a bad one could spoil. See docs/figures.md.
import { Command } from 'commander'
import type { Ask } from '../../activities/model/ask.js'
import { estimateTokens, promptTokensOf } from '../../activities/model/request.js'
import { groupBy } from '../../analysis/collections.js'
import { rankOf } from '../../evaluation/cases.js'
import { type LabelledRecording, loadLabelled } from '../../evaluation/labelled.js'
import type { Label } from '../../evaluation/labels.js'
import { aligned } from '../../io/number-text.js'
import { analyse } from '../../offline/analyse.js'
import { explainQueries } from '../../offline/diagnose.js'
import { blamed, type Diagnosis } from '../../schemas/diagnosis.js'
import { NO_USAGE, tokensOf } from '../../schemas/model.js'
import { serviceOfPod } from '../../schemas/resource.js'
import { firstBlamed } from '../../workflows/diagnosis.js'
import { inventing, knowing, mistaken, type ScriptedModel } from './scripted.js'

interface Outcome {
  set: string
  label: Label
  byRule: Diagnosis
  /** Only for a case that the rules miss. */
  knowing?: Diagnosis
  inventing: Diagnosis
  mistaken: Diagnosis
}

const namesOf = ({ component }: Label): string[] => [component, serviceOfPod(component)]

function askOf(current: () => ScriptedModel): Ask {
  return async (request) => {
    const said = current()(request.user, request.tools !== undefined)
    const calls = Array.isArray(said) ? said : [{ tool: 'answer', arguments: said }]
    const reply = request.reply.parse(request.tools ? { calls } : said)
    const tokens = { inputTokens: promptTokensOf(request), outputTokens: estimateTokens(JSON.stringify(reply)) }
    return { reply, usage: { model: 'scripted', ...tokens, ms: 0 } }
  }
}

/** Asks each query once for each model, in one reading of the recording. */
async function measure({ set, exercise, labels }: LabelledRecording): Promise<Outcome[]> {
  const outcomes: Outcome[] = []
  await analyse([exercise.telemetry], { baseline: exercise.baseline }, async (analysis) => {
    const config = { ...analysis.config, model: { ...analysis.config.model, name: 'scripted' } }
    const queries = exercise.queries.flatMap((query) => [query, { ...query }, { ...query }])
    const pending = queries.toSorted((a, b) => a.toMs - b.toMs)
    const labelOf = (id?: string): Label => labels.find((label) => label.id === id) as Label
    let done: Diagnosis[] = []
    const ask = askOf(() => {
      const label = labelOf(pending[0]?.id)
      return (
        [inventing, mistaken(namesOf(label)), knowing(namesOf(label), label.family ?? undefined)][done.length] ??
        inventing
      )
    })
    for await (const { query, diagnosis } of explainQueries({ ...analysis, config, ask }, queries)) {
      pending.shift()
      done.push(diagnosis)
      const [invented, misled, known] = done
      if (!invented || !misled || !known) continue
      done = []
      const label = labelOf(query.id)
      const byRule = (await analysis.store.diagnoses.get(diagnosis.incidentId, 1)) as Diagnosis
      const isMissed = rankOf(label, byRule.causes) !== 1
      outcomes.push({ set, label, byRule, inventing: invented, mistaken: misled, ...(isMissed && { knowing: known }) })
      if (isMissed)
        console.error(
          `missed ${set} ${label.id}: ${standingOf(label, known) ?? 'no hypothesis'} for ${label.component}`,
        )
    }
    return []
  })
  return outcomes
}

function standingOf({ component }: Label, diagnosis?: Diagnosis): string | undefined {
  return diagnosis?.hypotheses?.find((one) => [one.component, blamed(one)].includes(component))?.standing
}

function row(name: string, outcomes: Outcome[]): string[] {
  const count = (some: Outcome[], holds: (outcome: Outcome) => unknown): string =>
    `${some.filter(holds).length}/${some.length}`
  const missed = outcomes.filter((outcome) => outcome.knowing)
  const sure = outcomes.filter(({ byRule }) => byRule.status === 'diagnosed')
  const tokens = outcomes.flatMap((one) =>
    [one.knowing, one.inventing, one.mistaken].map((d) => tokensOf(d?.usage ?? NO_USAGE)),
  )
  return [
    name,
    count(missed, ({ label, knowing }) => standingOf(label, knowing)),
    count(missed, ({ label, knowing }) => standingOf(label, knowing) === 'leads'),
    count(outcomes, ({ byRule, inventing }) => firstBlamed(byRule) !== firstBlamed(inventing)),
    count(sure, ({ byRule, mistaken }) => firstBlamed(byRule) !== firstBlamed(mistaken)),
    String(Math.max(...tokens)),
  ]
}

await new Command('bench:bounds')
  .argument('<folder...>', 'labelled recordings')
  .action(async (folders: string[]) => {
    const outcomes: Outcome[] = []
    for (const recording of folders.flatMap((folder) => loadLabelled(folder, false)))
      outcomes.push(...(await measure(recording)))
    const heading = [
      '',
      'misses published',
      'and leading',
      'changed by inventing',
      'sure ones changed by a mistake',
      'most tokens',
    ]
    const sets = [...groupBy(outcomes, ({ set }) => set)].map(([set, own]) => row(set, own))
    console.log(aligned([heading, ...sets, row('all', outcomes)]).join('\n'))
  })
  .parseAsync()
