import { entry } from '../../analysis/collections.js'
import type { Experience } from '../../schemas/experience.js'
import type { Flow, FlowSuspect, SopCase } from '../../schemas/sop-flow.js'
import { RECALLED_ENTRIES } from '../knowledge/recall.js'
import type { Telemetry } from '../tools/check.js'
import { contextOf } from '../tools/context.js'
import { type Survey, surveyWithSources } from '../tools/survey.js'
import type { ToolDependencies } from '../tools/tool.js'
import { View } from '../tools/view.js'
import { type Library, libraryOf } from './library.js'

export interface SopDependencies extends ToolDependencies {
  /** That of the case's scope, where it is open already. */
  view?: View
}

/** A diagnosis by rule waits no longer than this for a live source. */
const PATIENCE_MS = 5000

/** What the steps of one flow read, each thing once and only if it is needed. */
export class Context {
  /** The live sources that failed. */
  readonly degraded = new Set<string>()
  private readonly surveys = new Map<string, Promise<Survey | undefined>>()
  private readonly read: {
    library?: Promise<Library>
    view?: Promise<View>
    experience?: Promise<Experience[]>
  } = {}

  constructor(
    readonly dependencies: SopDependencies,
    readonly sopCase: SopCase,
  ) {}

  /** Read afresh for each flow, so an added SOP needs no restart. */
  library(): Promise<Library> {
    this.read.library ??= this.dependencies.store.knowledge.sops.history().then(libraryOf)
    return this.read.library
  }

  experience(): Promise<Experience[]> {
    this.read.experience ??= this.dependencies.store.knowledge.experience(RECALLED_ENTRIES)
    return this.read.experience
  }

  /** The evidence so far. */
  known(flow: Flow, suspect: string): Telemetry {
    return { suspect, calls: this.sopCase.calls, evidence: [...this.sopCase.evidence, ...flow.evidence] }
  }

  async telemetry(flow: Flow, suspect: FlowSuspect): Promise<Telemetry> {
    const { store, config, view: given } = this.dependencies
    const { scope } = this.sopCase
    this.read.view ??= given ? Promise.resolve(given) : View.open(store, config, scope)
    const { view } = this.read
    const context = contextOf(this.dependencies, scope, () => view, this.degraded, PATIENCE_MS)
    return {
      ...this.known(flow, suspect.name),
      survey: await entry(this.surveys, suspect.name, () => surveyWithSources(context, suspect)),
    }
  }
}
