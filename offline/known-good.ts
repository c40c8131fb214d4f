import type { Recording } from '../importers/recording.js'
import { warn } from '../io/terminal.js'
import { DEFAULT_ENVIRONMENT } from '../schemas/telemetry.js'
import { withRecording } from './recording.js'
import type { Analysis } from './windows.js'
import { readWindows } from './windows.js'

/** For each environment. Every investigation holds them all in memory. */
const MAX_KNOWN_GOOD_WINDOWS = 5000

/** With one environment on each side, the baseline is meant for that one, whatever each calls it. */
function environmentToLend(path: string, { environments: own = [] }: Recording, { environments = [] }: Recording) {
  const [from, to] = [own[0], environments[0]]
  if (own.length === 1 && environments.length === 1) {
    if (from !== to && from !== DEFAULT_ENVIRONMENT && to !== DEFAULT_ENVIRONMENT)
      warn(`the baseline ${path} is of the environment ${from}, and is used for ${to}`)
    return to
  }
  const lacking = environments.filter((name) => !own.includes(name))
  if (lacking.length) warn(`the baseline ${path} has nothing of the environment ${lacking.join(' or ')}`)
  return undefined
}

function warnIfUnrelated(path: string, baseline: Recording, recording: Recording): void {
  const namesIn = ({ files }: Recording): string[] => files.flatMap(({ services, nodes }) => [...services, ...nodes])
  const names = new Set(namesIn(recording))
  if (names.size && !namesIn(baseline).some((name) => names.has(name)))
    warn(`the baseline ${path} has no service or node in common with the recording`)
}

/** Summarizes a known-good recording into the store, in place of any earlier one. */
export function loadKnownGood(path: string, { recording: examined, windowMs, store, config }: Analysis): Promise<void> {
  return withRecording([path], config, (recording, progress) =>
    store.atomically(async ({ windows }) => {
      warnIfUnrelated(path, recording, examined)
      const lentTo = environmentToLend(path, recording, examined)
      await windows.clearKnownGood()
      const counts = new Map<string, number>()
      for await (const event of readWindows({ recording, windowMs, config, progress })) {
        if (!('window' in event)) continue
        const environment = lentTo ?? event.window.environment
        const count = (counts.get(environment) ?? 0) + 1
        counts.set(environment, count)
        if (count <= MAX_KNOWN_GOOD_WINDOWS) await windows.put({ ...event.window, environment }, 'known-good')
      }
      if ([...counts.values()].some((count) => count > MAX_KNOWN_GOOD_WINDOWS)) {
        warn(`only the first ${MAX_KNOWN_GOOD_WINDOWS} windows of the baseline ${path} are used`)
      }
    }),
  )
}
