// The ceiling and the floor: what the best possible model could add, and what a bad one could spoil. See docs/figures.md.
import { Command } from 'commander'
import type { Ask } from '../../activities/model/ask.js'
import { estimateTokens, promptTokensOf } from '../../activities/model/request.js'
import { groupBy } from '../../analysis/collections.js'
import { aligned } from '../../io/number-text.js'
import { Config } from '../../schemas/config/config.js'
import { NO_USAGE, tokensOf } from '../../schemas/model.js'
import { serviceOfPod } from '../../schemas/resource.js'
import { firstBlamed } from '../../workflows/diagnosis.js'
import { type LabelledCase, standingOf, visitCases } from './cases.js'
import { inventing, knowing, mistaken, type ScriptedModel } from './scripted.js'

const CONFIG = Config.parse({ model: { name: 'scripted' } })
const COLUMNS = {
  published: 'misses published',
  leads: 'and leading',
  byInventing: 'changed by inventions',
  byMistake: 'sure, and changed by a mistake',
}

/** Undefined where a column does not apply to the case. */
type Outcome = { set: string; tokens: number } & Partial<Record<keyof typeof COLUMNS, boolean>>

function askOf(model: ScriptedModel): Ask {
  return async (request) => {
    const said = model(request.user, request.tools !== undefined)
    const calls = Array.isArray(said) ? said : [{ tool: 'answer', arguments: said }]
    const reply = request.reply.parse(request.tools ? { calls } : said)
    const tokens = { inputTokens: promptTokensOf(request), outputTokens: estimateTokens(JSON.stringify(reply)) }
    return { reply, usage: { model: 'scripted', ...tokens, ms: 0 } }
  }
}

async function measure({ set, label, byRule, isMissed, consult }: LabelledCase): Promise<Outcome> {
  const names = [label.component, serviceOfPod(label.component)]
  const isSure = byRule.status === 'diagnosed'
  const invented = await consult(CONFIG, askOf(inventing))
  const misled = isSure ? await consult(CONFIG, askOf(mistaken(names))) : undefined
  const known = isMissed ? await consult(CONFIG, askOf(knowing(names, label.family ?? undefined))) : undefined
  const standing = known && standingOf(label, known)
  if (known)
    console.error(
      `${set} ${label.id}: missed${isSure ? ' and sure' : ''}; ${label.component}: ${standing ?? 'no hypothesis'}`,
    )
  return {
    set,
    tokens: Math.max(...[invented, misled, known].map((one) => tokensOf(one?.usage ?? NO_USAGE))),
    published: known && standing !== undefined,
    leads: known && standing === 'leads',
    byInventing: firstBlamed(invented) !== firstBlamed(byRule),
    byMistake: misled && firstBlamed(misled) !== firstBlamed(byRule),
  }
}

function row(name: string, outcomes: Outcome[]): string[] {
  const counts = (Object.keys(COLUMNS) as (keyof typeof COLUMNS)[]).map((column) => {
    const applying = outcomes.flatMap((outcome) => outcome[column] ?? [])
    return `${applying.filter(Boolean).length}/${applying.length}`
  })
  return [name, ...counts, String(Math.max(...outcomes.map(({ tokens }) => tokens)))]
}

await new Command('bench:bounds')
  .argument('<folder...>', 'labelled recordings')
  .option('--ids <id...>', 'only the cases with these ids')
  .action(async (folders: string[], { ids }: { ids?: string[] }) => {
    const outcomes: Outcome[] = []
    await visitCases(
      folders,
      ({ id }) => ids?.includes(id) ?? true,
      async (one) => void outcomes.push(await measure(one)),
    )
    const sets = [...groupBy(outcomes, ({ set }) => set)].map(([set, own]) => row(set, own))
    console.log(aligned([['', ...Object.values(COLUMNS), 'most tokens'], ...sets, row('all', outcomes)]).join('\n'))
  })
  .parseAsync()
