import { type Assessment, assess } from '../../analysis/assess.js'
import { groupBy, unique } from '../../analysis/collections.js'
import type { Deviation } from '../../analysis/deviations/deviation.js'
import type { Entity } from '../../analysis/entities/directory.js'
import type { Finding } from '../../analysis/findings/rule.js'
import { History } from '../../analysis/history.js'
import { Observer } from '../../analysis/signals/observer.js'
import type { Scope } from '../../schemas/case-file.js'
import type { Config } from '../../schemas/config/config.js'
import { InputError } from '../../schemas/errors.js'
import { serviceOfPod } from '../../schemas/resource.js'
import type { Reading, Signal } from '../../schemas/series.js'
import type { WindowSummary } from '../../schemas/summary.js'
import type { Store } from '../../store/store.js'
import { holderOf } from '../evidence/case-file.js'
import type { Holder } from '../evidence/evidence-builder.js'
import { similarNames } from '../feedback/names.js'
import { catalogueOf, readTelemetry, type Telemetry } from '../series.js'

const MAX_SUGGESTIONS = 8

/** One range of one environment, with every signal held against its baseline. All the tools read through it. */
export class View {
  readonly assessment: Assessment
  readonly deviations: Deviation[]
  private readonly findings: Map<Deviation, Finding>
  private readonly byKey: Map<string, Deviation[]>

  constructor(
    readonly scope: Scope,
    readonly telemetry: Telemetry,
  ) {
    this.assessment = assess({ ...telemetry, fromMs: scope.fromMs }, telemetry.directory)
    const findings = this.assessment.suspects.flatMap((suspect) => suspect.findings)
    this.findings = new Map(findings.map((finding) => [finding.deviation, finding]))
    this.deviations = this.assessment.scan.deviations.filter(({ strength }) => strength > 0)
    this.byKey = groupBy(this.deviations, ({ signal }) => signal.key)
  }

  static async open(store: Store, config: Config, scope: Scope, unclosed?: readonly WindowSummary[]): Promise<View> {
    return new View(scope, await readTelemetry(store, config, scope, unclosed))
  }

  /** Of windows that are not in the store. */
  static of(config: Config, scope: Scope, windows: readonly WindowSummary[]): View {
    const observer = new Observer(catalogueOf(config))
    const history = History.of(windows.map((window) => observer.observe(window)))
    return new View(scope, { history, knownGood: new History(), directory: observer.directory })
  }

  get hasData(): boolean {
    return this.telemetry.history.windows().some(({ endMs }) => endMs > this.scope.fromMs)
  }

  /** Those that had been seen by the range's end. */
  get entities(): Entity[] {
    const { history, knownGood, directory } = this.telemetry
    const signals = [...history.series, ...knownGood.series].map(({ signal }) => signal)
    const ids = unique(signals.flatMap(({ entity, caller = '', node = '' }) => [entity, caller, node]))
    return ids.sort().flatMap((id) => directory.get(id) ?? [])
  }

  /** The entity with this name in any letter case, or whose pod has it. */
  find(name: string): Entity | undefined {
    const { directory } = this.telemetry
    const lower = name.toLowerCase()
    const isNamed = ({ id, name, namespace }: Entity): boolean =>
      [id, name, `${namespace}/${name}`].some((each) => each.toLowerCase() === lower)
    const runsPod = ({ id }: Entity): boolean => this.assessment.topology.podsOf(id).some((pod) => pod.name === name)
    return (
      directory.get(name) ??
      this.entities.find(isNamed) ??
      this.entities.find(runsPod) ??
      directory.get(directory.known(name) ?? directory.known(serviceOfPod(name)) ?? '')
    )
  }

  resolve(name: string): Entity {
    const entity = this.find(name)
    if (entity) return entity
    const ids = this.entities.map(({ id }) => id)
    const lower = name.toLowerCase()
    const close = unique([...similarNames(name, ids), ...ids.filter((id) => id.toLowerCase().includes(lower))])
    const hint = close.length ? `did you mean ${close.slice(0, MAX_SUGGESTIONS).join(' or ')}?` : 'try list_entities'
    throw new InputError(`nothing is called ${JSON.stringify(name)}; ${hint}`)
  }

  holderOf(id: string): Holder {
    const { suspects, topology } = this.assessment
    return holderOf(suspects.find((suspect) => suspect.id === id) ?? { id, findings: [] }, topology)
  }

  /** The entity that a deviation counts against. That of a call is the one called, unless the caller is at fault. */
  ownerOf(deviation: Deviation): string {
    return this.findings.get(deviation)?.entity ?? deviation.signal.entity
  }

  deviationsOf({ key }: Signal): Deviation[] {
    return this.byKey.get(key) ?? []
  }

  /** The deviations, the most serious first. */
  ranked(deviations: readonly Deviation[]): Deviation[] {
    const weight = (deviation: Deviation): number =>
      (this.findings.get(deviation)?.trouble ?? 0) + deviation.strength / 10
    return deviations.toSorted((a, b) => weight(b) - weight(a))
  }

  /** A signal's readings in the range, and those that it is held against. */
  readingsOf(signal: Signal): { during: Reading[]; before: readonly Reading[] } {
    const { history, knownGood } = this.telemetry
    const all = history.readings(signal)
    const during = all.filter(({ endMs }) => endMs > this.scope.fromMs)
    const earlier = all.slice(0, all.length - during.length)
    const good = knownGood.readings(signal)
    return { during, before: good.length > earlier.length ? good : earlier }
  }
}

export const concerns = ({ entity, caller }: Signal, id: string): boolean => entity === id || caller === id
