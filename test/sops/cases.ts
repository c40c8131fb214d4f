import { gather } from '../../activities/gather.js'
import { runSopFlow } from '../../activities/sops/flow.js'
import { entry } from '../../analysis/collections.js'
import { Sop } from '../../schemas/sop.js'
import type { WindowSummary } from '../../schemas/summary.js'
import type { Store } from '../../store/store.js'
import { defaults, type Fault, minute, simulate, summarize } from '../analysis/simulation.js'
import { testStore } from '../workflows/scenario.js'

const simulated = new Map<string, WindowSummary[]>()

/** A simulated incident in a store, and the means to run the flow on it. */
export async function incidentOf(...faults: [Fault['kind'], string][]) {
  const store = await testStore()
  const lasting = faults.map(([kind, target]) => ({ kind, target, from: 16, to: 20 }))
  const windows = entry(simulated, faults.join(), () => summarize(simulate({ minutes: 20, faults: lasting })))
  for (const window of windows) await store.windows.put(window)
  const caseFile = await gather(store, defaults, { environment: 'prod', fromMs: minute(15), toMs: minute(20) })
  const run = ({ leads = undefined, evidence = caseFile.evidence } = {}) =>
    runSopFlow({ store, config: defaults }, { ...caseFile, evidence }, leads)
  return { store, windows, caseFile, run }
}

export function addSop(store: Store, sop: object) {
  return store.knowledge.sops.add({ sop: Sop.parse(sop), status: 'active', origin: 'a test', savedAtMs: 0 })
}

export const actionsOf = ({ steps }: { steps: { action: string }[] }) => steps.map(({ action }) => action)
