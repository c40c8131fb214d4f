import { CallGraph } from '../../../analysis/entities/call-graph.js'
import { Sop, type SopVersion } from '../../../schemas/sop.js'
import type { WindowSummary } from '../../../schemas/summary.js'
import type { Store } from '../../../store/store.js'
import { latestOf, libraryOf } from '../library.js'
import { areNearDuplicates, merge } from './duplicates.js'
import { draftsFromGraph, uninstrumentedIn } from './from-graph.js'
import { draftFromIncident } from './from-incident.js'
import { pastRuns } from './past-runs.js'
import { trySop } from './trial.js'
import { problemsOfSop } from './validate.js'

interface Draft {
  sop: Sop
  origin: string
  sources: string[]
}

export interface Drafting {
  saved: SopVersion[]
  /** Those that failed validation, and why. */
  dropped: string[]
}

function withFreeName(sop: Sop, isTaken: (name: string) => boolean): Sop {
  let name = sop.name
  for (let number = 2; isTaken(name); number++) name = `${sop.name}-${number}`
  return { ...sop, name }
}

/** Drafts SOPs from the calls and the feedback that no earlier draft drew on. None is used until it is approved. */
export async function draftSops(store: Store, windows: readonly WindowSummary[], nowMs: number): Promise<Drafting> {
  const [history, runs] = [await store.knowledge.sops.history(), await pastRuns(store)]
  const library = libraryOf(history)
  const observed = windows.flatMap(({ calls }) => calls.map(({ service, callee }) => ({ caller: service, callee })))
  const { calls } = new CallGraph([...observed, ...runs.flatMap(({ diagnosis }) => diagnosis.calls)])
  const used = new Set(history.flatMap(({ sources = [] }) => sources))
  const fresh: Draft[] = [
    ...draftsFromGraph(calls, uninstrumentedIn(windows)).map(([{ caller, callee }, sop]) => {
      return { sop, origin: 'the call graph', sources: [`call ${caller} → ${callee}`] }
    }),
    ...runs.flatMap((run) => {
      const sop = draftFromIncident(run, library)
      const source = `feedback ${run.diagnosis.incidentId} ${run.feedback?.givenAtMs}`
      return sop ? [{ sop, origin: 'confirmed incidents', sources: [source] }] : []
    }),
  ].filter(({ sources }) => !sources.some((source) => used.has(source)))

  // What a person wrote, rejected or removed is never merged into.
  const open = new Map<string, Draft>()
  for (const { sop, status, origin, sources } of latestOf(history).values()) {
    if (sources && (status === 'draft' || status === 'active')) open.set(sop.name, { sop, origin, sources })
  }
  const isTaken = (name: string): boolean =>
    open.has(name) || library.has(name) || history.some(({ sop }) => sop.name === name)
  const changed = new Map<string, Draft>()
  const dropped: string[] = []
  for (const draft of fresh) {
    const twin = [...open.values()].find((other) => areNearDuplicates(other.sop, draft.sop))
    const sop = twin ? merge(twin.sop, draft.sop) : withFreeName(draft.sop, isTaken)
    const [issue] = Sop.safeParse(sop).error?.issues ?? []
    const fault = issue ? `${issue.path.join('.')}: ${issue.message}` : problemsOfSop(sop, library)[0]
    if (fault) dropped.push(`${draft.sources[0]}: ${fault}`)
    else {
      const merged = { ...draft, sop, sources: [...(twin?.sources ?? []), ...draft.sources] }
      for (const drafts of [open, changed]) drafts.set(sop.name, merged)
    }
  }
  const saved: SopVersion[] = []
  for (const draft of changed.values()) {
    const trial = trySop(draft.sop, library, runs)
    saved.push(await store.knowledge.sops.add({ ...draft, status: 'draft', savedAtMs: nowMs, trial }))
  }
  return { saved, dropped }
}
