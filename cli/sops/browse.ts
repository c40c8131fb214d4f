import { historyOf } from '../../activities/series.js'
import { gapsIn } from '../../activities/sops/authoring/coverage.js'
import { pastRuns } from '../../activities/sops/authoring/past-runs.js'
import { reportTransitions } from '../../activities/sops/authoring/transitions.js'
import { trySop } from '../../activities/sops/authoring/trial.js'
import { type Entry, latestOf, libraryOf, shipped } from '../../activities/sops/library.js'
import { isJudged } from '../../analysis/signals/roles.js'
import { jsonLine } from '../../io/terminal.js'
import { InputError } from '../../schemas/errors.js'
import { describeUse, renderGaps, renderRules } from '../render/sop-reports.js'
import { renderLibrary, renderSop } from '../render/sops.js'
import { type FileFlags, readSopFiles } from './files.js'
import { recentWindows, type StoreFlags, withKnowledgeStore } from './store.js'

const asJson = ({ sop, stored }: Entry): string => jsonLine(stored ?? { status: 'shipped', sop })

export const list = (flags: StoreFlags): Promise<void> =>
  withKnowledgeStore(flags, async (store) => {
    const history = await store.knowledge.sops.history()
    const library = libraryOf(history)
    const drafts = [...latestOf(history).values()].filter(({ status }) => status === 'draft')
    const entries = [...library.values(), ...drafts.map((stored) => ({ sop: stored.sop, stored }))]
    console.log(flags.json ? entries.map(asJson).join('\n') : renderLibrary(library, drafts))
  })

/** A draft that waits comes before the version in use, since that is what a person has to read. */
export const show = (reference: string, flags: StoreFlags): Promise<void> =>
  withKnowledgeStore(flags, async (store) => {
    const [name = '', version] = reference.split('@')
    const history = await store.knowledge.sops.history(name)
    const stored = version === undefined ? history.at(-1) : history.find((one) => String(one.version) === version)
    const inUse = version === undefined && stored?.status !== 'draft' ? libraryOf(history).get(name) : undefined
    const entry = inUse ?? (stored && { sop: stored.sop, stored })
    if (!entry) throw new InputError(`there is no SOP "${reference}"; "faultline sop list" names them`)
    console.log(flags.json ? asJson(entry) : renderSop(entry, history))
  })

export const check = (paths: string[], flags: FileFlags & StoreFlags): Promise<void> =>
  withKnowledgeStore(flags, async (store, config) => {
    const { files, library } = readSopFiles(paths, flags, libraryOf(await store.knowledge.sops.history()), config)
    const runs = await pastRuns(store)
    const series = (await recentWindows(store)).flatMap((windows) =>
      historyOf(config, windows).series.filter(({ signal }) => isJudged(signal)),
    )
    const seen = [
      ...series.map(({ signal: { name, role } }) => ({ signal: name, role })),
      ...runs.flatMap(({ diagnosis }) => diagnosis.evidence),
    ]
    const gaps = gapsIn(library, seen)
    if (flags.json) return console.log(jsonLine(gaps))
    for (const { sop } of files) console.log(describeUse(`${sop.name} is valid.`, sop, trySop(sop, library, runs)))
    console.log(renderGaps(gaps, library.size, seen.length))
  })

export const rules = (flags: StoreFlags): Promise<void> =>
  withKnowledgeStore(flags, async (store) => {
    const report = reportTransitions(shipped().rules, await pastRuns(store))
    console.log(flags.json ? jsonLine(report) : renderRules(report))
  })
