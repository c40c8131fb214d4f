import { existsSync } from 'node:fs'
import { basename, join, relative, resolve, sep } from 'node:path'
import { counted, warn } from '../io/terminal.js'
import { type Query, readQueries } from '../offline/queries.js'
import { InputError } from '../schemas/errors.js'
import { findFolders } from './folders.js'
import { type Label, type QuietRange, readLabels, readQuietRanges } from './labels.js'

/** All that a diagnosis may see of a labelled recording. */
export interface Exercise {
  telemetry: string
  baseline?: string
  queries: Query[]
}

export interface LabelledRecording {
  set: string
  folder: string
  exercise: Exercise
  labels: Label[]
  quiet: QuietRange[]
}

/** Each folder at the top is a set, except that recordings of a single case belong together. */
function setOf(root: string, folder: string, cases: number): string {
  const [top, ...deeper] = relative(root, folder).split(sep)
  return top && (deeper.length > 0 || cases > 1) ? top : basename(resolve(root))
}

function load(root: string, folder: string, stream: boolean, zone?: string): LabelledRecording {
  const present = (name: string): string | undefined =>
    existsSync(join(folder, name)) ? join(folder, name) : undefined
  const [telemetry, labelsPath, queriesPath, quietPath] = [
    'telemetry',
    'labels.jsonl',
    'queries.jsonl',
    'quiet.jsonl',
  ].map(present)
  if (!telemetry) throw new InputError(`${folder} has labels but no telemetry/ folder`)
  const queries = !stream && queriesPath ? readQueries(queriesPath, zone) : []
  const queryIds = stream ? undefined : new Set(queries.map(({ id }) => id))
  const labels = labelsPath ? readLabels(labelsPath, zone, queryIds) : []
  const asked = labels.flatMap(({ id }) => queries.find((query) => query.id === id) ?? [])
  return {
    set: setOf(root, folder, labels.length),
    folder,
    exercise: { telemetry, baseline: present('baseline'), queries: asked },
    labels,
    quiet: quietPath ? readQuietRanges(quietPath, zone) : [],
  }
}

export function findLabelled(root: string): string[] {
  return findFolders(root, (folder) => ['labels.jsonl', 'quiet.jsonl'].some((name) => existsSync(join(folder, name))))
}

/** With no fault there is no range to diagnose, and only the sentinel's false alarms can be measured. */
export function hasOnlyQuietHours(root: string, zone?: string): boolean {
  const found = findLabelled(root).map((folder) => load(root, folder, true, zone))
  return found.every(({ labels }) => labels.length === 0) && found.some(({ quiet }) => quiet.length > 0)
}

/** Reads and checks every label before any telemetry, so that a mistake shows at once. */
export function loadLabelled(root: string, stream: boolean, zone?: string): LabelledRecording[] {
  const found = findLabelled(root).map((folder) => load(root, folder, stream, zone))
  const usable = found.filter(({ labels, quiet }) =>
    stream ? quiet.length > 0 || labels.some(({ startMs }) => startMs !== undefined) : labels.length > 0,
  )
  const needed = stream ? 'a label with a "start", or a quiet range' : 'a label'
  if (!usable.length) throw new InputError(`no recording in ${root} has ${needed}`)
  const unusable = found.length - usable.length
  if (unusable) warn(`left out ${counted(unusable, 'recording')} without ${needed}`)
  return usable
}
