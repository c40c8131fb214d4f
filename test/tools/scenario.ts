import type { Source } from '../../activities/tools/sources.js'
import { createToolbox } from '../../activities/tools/toolbox.js'
import { entry } from '../../analysis/collections.js'
import type { WindowSummary } from '../../schemas/summary.js'
import { defaults, type Fault, minute, simulate, summarize } from '../analysis/simulation.js'
import { testStore } from '../workflows/scenario.js'

export const SCOPE = { environment: 'prod', fromMs: minute(15), toMs: minute(20) }

const simulated = new Map<string, WindowSummary[]>()

export const lasting = (...faults: [Fault['kind'], string][]): Fault[] =>
  faults.map(([kind, target]) => ({ kind, target, from: 16, to: 20 }))

export const windowsWith = (...faults: [Fault['kind'], string][]) =>
  entry(simulated, faults.join(), () => summarize(simulate({ minutes: 20, faults: lasting(...faults) })))

/** The tools on a store that holds these windows. */
export async function toolsOn(windows: WindowSummary[], sources: Source[] = []) {
  const store = await testStore()
  for (const window of windows) await store.windows.put(window)
  const toolbox = createToolbox({ store, config: defaults, sources })
  const call = (name: string, args: unknown = {}, maxCharacters?: number) =>
    toolbox.call(SCOPE, name, args, maxCharacters)
  return { store, toolbox, call }
}
