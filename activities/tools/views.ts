import { lasting } from '../../io/time-text.js'
import type { Scope } from '../../schemas/case-file.js'
import { InputError } from '../../schemas/errors.js'
import type { Store } from '../../store/store.js'
import type { ToolDependencies } from './tool.js'
import { View } from './view.js'

const MAX_VIEWS = 2
const KEEP_MS = 60_000
/** A view holds every reading of its range in memory. */
const MAX_READINGS = 15_000_000

/** The earliest start of a range that ends at `toMs` and is small enough to read. */
export async function earliestStartMs({ series }: Store, environment: string, toMs: number): Promise<number> {
  const [last] = await series.windows(environment, toMs, 1)
  if (!last) return Number.NEGATIVE_INFINITY
  const signals = (await series.read({ environment, fromMs: last.startMs, toMs: last.endMs })).length
  const most = Math.ceil(MAX_READINGS / signals)
  const windows = await series.windows(environment, toMs, most)
  return windows.length < most ? Number.NEGATIVE_INFINITY : (windows[0]?.startMs ?? toMs)
}

/** Keeps the last views for a minute, since calls come in runs about one range. */
export class Views {
  private readonly kept = new Map<string, Promise<View>>()
  private readonly expiry = setTimeout(() => this.kept.clear(), KEEP_MS).unref()

  constructor(private readonly dependencies: ToolDependencies) {}

  /** With `isLimited`, a range with too many readings is refused. */
  of(scope: Scope, isLimited: boolean): Promise<View> {
    const key = JSON.stringify([scope.environment, scope.fromMs, scope.toMs])
    if (!this.kept.has(key)) this.expiry.refresh()
    const view = this.kept.get(key) ?? this.open(scope, isLimited)
    this.kept.delete(key)
    this.kept.set(key, view)
    for (const old of [...this.kept.keys()].slice(0, -MAX_VIEWS)) this.kept.delete(old)
    view.catch(() => this.kept.delete(key))
    return view
  }

  private async open(scope: Scope, isLimited: boolean): Promise<View> {
    const { store, config, unclosed } = this.dependencies
    const { environment, fromMs, toMs } = scope
    const earliestMs = isLimited ? await earliestStartMs(store, environment, toMs) : fromMs
    if (fromMs < earliestMs) {
      throw new InputError(`the range holds too many readings; ask for at most ${lasting(toMs - earliestMs)} at a time`)
    }
    const last = unclosed?.().filter((window) => window.environment === environment && window.endMs <= toMs)
    return View.open(store, config, scope, last)
  }
}
