import { lasting } from '../../io/time-text.js'
import type { Scope } from '../../schemas/case-file.js'
import { EnvironmentError } from '../../schemas/errors.js'
import type { Source } from './sources.js'
import { type ToolContext, type ToolDependencies, wordsOf } from './tool.js'
import type { View } from './view.js'

/** A server's answer may take many requests, each with a time-out of its own. */
const PATIENCE_MS = 30_000

function inTime<Answer>({ title }: Source, answer: Promise<Answer>, patienceMs: number): Promise<Answer> {
  if (!title) return answer
  return new Promise((resolve, reject) => {
    const late = new EnvironmentError(`${title} gave no whole answer in ${lasting(patienceMs)}`)
    const timer = setTimeout(reject, patienceMs, late)
    answer.then(resolve, reject).finally(() => clearTimeout(timer))
  })
}

/** What the sources fail at, or leave out, is added to `degraded`. */
export function contextOf(
  { store, config, sources = [] }: ToolDependencies,
  scope: Scope,
  view: () => Promise<View>,
  degraded: Set<string>,
  patienceMs = PATIENCE_MS,
): ToolContext {
  const serving = sources.filter((source) => (source.environment ?? scope.environment) === scope.environment)
  return {
    ...{ store, config, scope, view },
    async queryAbout(service, text) {
      const unknown = service ? ({ name: service, namespace: '', kind: 'workload' } as const) : undefined
      const entity = (service && (await view()).find(service)) || unknown
      return { ...scope, entity, words: wordsOf(text), degrade: (message) => degraded.add(message) }
    },
    async fromSources(ask) {
      const answers = serving.map(async (source) => {
        try {
          const answer = ask(source)
          return answer ? [await inTime(source, answer, patienceMs)] : []
        } catch (error) {
          if (!(error instanceof EnvironmentError)) throw error
          degraded.add(error.message)
          return []
        }
      })
      return (await Promise.all(answers)).flat(1)
    },
  }
}
