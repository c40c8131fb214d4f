import { basename } from 'node:path'
import { draftSops } from '../../activities/sops/authoring/draft.js'
import { areNearDuplicates } from '../../activities/sops/authoring/duplicates.js'
import { pastRuns } from '../../activities/sops/authoring/past-runs.js'
import { trySop } from '../../activities/sops/authoring/trial.js'
import { libraryOf, shipped } from '../../activities/sops/library.js'
import { jsonLine, plain, warn } from '../../io/terminal.js'
import { withRecording } from '../../offline/recording.js'
import { readWindows } from '../../offline/windows.js'
import type { Config } from '../../schemas/config/config.js'
import { InputError } from '../../schemas/errors.js'
import type { WindowSummary } from '../../schemas/summary.js'
import { describeUse } from '../render/sop-reports.js'
import { renderDrafts } from '../render/sops.js'
import { type FileFlags, readSopFiles } from './files.js'
import { recentWindows, type StoreFlags, withKnowledgeStore } from './store.js'

/** The call graph is the same whatever the window, and long ones keep a long recording small. */
const DRAFT_WINDOW_MS = 300_000

const isShipped = (name: string): boolean => shipped().sops.some((sop) => sop.name === name)

export const add = (paths: string[], flags: FileFlags & StoreFlags): Promise<void> =>
  withKnowledgeStore(
    flags,
    async (store, config) => {
      const before = libraryOf(await store.knowledge.sops.history())
      const { files, library } = readSopFiles(paths, flags, before, config)
      const runs = await pastRuns(store)
      for (const { path, sop } of files) {
        const replaced = before.get(sop.name)
        if (JSON.stringify(replaced?.sop) === JSON.stringify(sop)) {
          console.log(`${sop.name} is unchanged.`)
          continue
        }
        const trial = trySop(sop, library, runs)
        const saved = { sop, trial, origin: basename(path), savedAtMs: Date.now() }
        const { version } = await store.knowledge.sops.add({ ...saved, status: 'active' })
        const instead = replaced && (replaced.stored ? `version ${replaced.stored.version}` : 'the shipped one')
        console.log(
          describeUse(`Added ${sop.name}, version ${version}${instead ? `, in place of ${instead}` : ''}.`, sop, trial),
        )
        const twin = [...library.values()].find((other) => other.sop !== sop && areNearDuplicates(other.sop, sop))
        if (twin) warn(`${sop.name} checks much the same as ${twin.sop.name}; where both fit, both run`)
      }
      console.log(
        'The next diagnosis made with this store uses the SOPs as they are now. Past diagnoses and experience stay as they are.',
      )
    },
    { create: true },
  )

export const remove = (name: string, flags: StoreFlags): Promise<void> =>
  withKnowledgeStore(flags, async (store) => {
    const library = libraryOf(await store.knowledge.sops.history())
    const stored = library.get(name)?.stored
    if (!stored) {
      const why = isShipped(name) ? 'is shipped; to replace it, add one of the same name' : 'is not in use'
      throw new InputError(`the SOP "${name}" ${why}`)
    }
    const child = [...library.values()].find(({ sop }) => sop.parent === name)
    if (child && !isShipped(name))
      throw new InputError(`"${name}" is the parent of "${child.sop.name}"; remove that first`)
    await store.knowledge.sops.add({ ...stored, status: 'removed', savedAtMs: Date.now() })
    const after = isShipped(name) ? ' The shipped one is back in use.' : ''
    console.log(`Removed ${name}.${after} "faultline sop show ${name}@${stored.version}" still prints it.`)
  })

async function windowsIn(paths: string[], config: Config): Promise<WindowSummary[]> {
  if (paths.length === 0) return []
  return withRecording(paths, config, async (recording, progress) => {
    const windows: WindowSummary[] = []
    for await (const event of readWindows({ recording, progress, config, windowMs: DRAFT_WINDOW_MS })) {
      if ('window' in event) windows.push(event.window)
    }
    return windows
  })
}

export const draft = (paths: string[], flags: StoreFlags): Promise<void> =>
  withKnowledgeStore(
    flags,
    async (store, config) => {
      const windows = [...(await recentWindows(store)).flat(), ...(await windowsIn(paths, config))]
      const { saved, dropped } = await draftSops(store, windows, Date.now())
      for (const reason of dropped) warn(`no draft could be made of ${reason}`)
      if (windows.length === 0) {
        warn(
          'this store has no windows, so dependencies were known only by their names; name telemetry files to find the rest',
        )
      }
      if (flags.json) for (const version of saved) console.log(jsonLine(version))
      else if (saved.length > 0) console.log(renderDrafts(saved))
      else console.log('Nothing new to draft. Drafts come from calls to databases and the like, and from feedback.')
    },
    { create: paths.length > 0 },
  )

export const decide = (name: string, status: 'active' | 'rejected', flags: StoreFlags): Promise<void> =>
  withKnowledgeStore(flags, async (store) => {
    const latest = (await store.knowledge.sops.history(name)).at(-1)
    if (latest?.status !== 'draft') throw new InputError(`no draft is named "${name}"; "faultline sop list" names them`)
    const { version } = await store.knowledge.sops.add({ ...latest, status, savedAtMs: Date.now() })
    const outcome =
      status === 'active' ? `is in use, as version ${version}` : 'is rejected, and will not be drafted again'
    console.log(plain(`The draft ${name} ${outcome}.`))
  })
