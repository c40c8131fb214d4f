import { entry } from '../../analysis/collections.js'
import type { Config } from '../../schemas/config/config.js'
import type { Experience } from '../../schemas/experience.js'
import type { Flow, FlowSuspect, SopCase } from '../../schemas/sop-flow.js'
import type { Store } from '../../store/store.js'
import { RECALLED_ENTRIES } from '../knowledge/recall.js'
import type { Telemetry } from '../tools/check.js'
import { type Survey, surveyOf } from '../tools/survey.js'
import { View } from '../tools/view.js'
import { type Library, libraryOf } from './library.js'

export interface SopDependencies {
  store: Store
  config: Config
}

/** What the steps of one flow read, each thing once and only if it is needed. */
export class Context {
  private readonly surveys = new Map<string, Survey | undefined>()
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
    const { store, config } = this.dependencies
    this.read.view ??= View.open(store, config, this.sopCase.scope)
    const view = await this.read.view
    return {
      ...this.known(flow, suspect.name),
      survey: entry(this.surveys, suspect.name, () => surveyOf(view, suspect)),
    }
  }
}
