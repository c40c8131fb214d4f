import type { Modality } from '../../schemas/diagnosis.js'
import type { Observation, Reading, Signal } from '../../schemas/series.js'
import type { WindowSummary } from '../../schemas/summary.js'
import type { Directory } from '../entities/directory.js'
import { keyOf } from '../summaries/merge.js'
import type { Context, Role } from './roles.js'
import { isSameSignal } from './same-signal.js'

export type SignalFields = Omit<Signal, 'key' | 'role' | 'harmful' | 'sparse'> & {
  role: Role | Context
  harmful?: Signal['harmful']
}
export type Measurement = Omit<Reading, 'startMs' | 'endMs'>
export type PodValue = NonNullable<Reading['pods']>[number]

/** The key of the signal that has a reading in each window with telemetry of this kind. */
export const presenceKey = (modality: Modality, name = ''): string =>
  keyOf(modality, '', '', 'whole', name, 'amount', '')
/** The name of the same for a report on the cluster's objects. */
export const CLUSTER = 'cluster'

/** Collects the readings of one window. */
export class Sheet {
  readonly observations: Observation[] = []
  readonly seconds: number

  /** `signals` are those of earlier windows, by key. One that has not changed is used again, which spares comparing it later. */
  constructor(
    readonly window: WindowSummary,
    readonly directory: Directory,
    private readonly signals = new Map<string, Signal>(),
  ) {
    this.seconds = (window.endMs - window.startMs) / 1000
  }

  /** Gives the signal's key. `variant` tells apart signals that agree in entity, role and name. */
  add(fields: SignalFields, measurement: Measurement, variant = ''): string {
    const { modality, entity, caller = '', role, name, scale, whole } = fields
    const key = keyOf(modality, entity, caller, role, name, scale, variant)
    const isZero = whole !== undefined && measurement.value === 0
    if (isZero || !Number.isFinite(measurement.value)) return key
    const { startMs, endMs } = this.window
    const {
      unit,
      harmful = 'up',
      exhaustedAt,
      label,
      guessed,
      reason,
      floor,
      tail,
      root,
      fromLog,
      system,
      operation,
      step,
      node,
      revision,
    } = fields
    const { value, count, pods, atMs, sample, traceId, fault } = measurement
    const known = this.signals.get(key)
    // Every field is written out, because objects of one shape are several times quicker to make and to read.
    const described: Signal = {
      key: known?.key ?? key,
      entity,
      caller: fields.caller,
      modality,
      role,
      scale,
      harmful,
      name,
      unit,
      exhaustedAt,
      sparse: whole !== undefined || undefined,
      whole,
      label,
      guessed,
      reason,
      floor,
      tail,
      root,
      fromLog,
      system,
      operation,
      step: known?.step ?? step,
      node,
      revision,
    }
    const signal = known && isSameSignal(known, described) ? known : described
    if (signal !== known) this.signals.set(signal.key, signal)
    const isOnePod = modality !== 'event' && (pods?.length ?? 0) < 2
    const reading: Reading = {
      startMs,
      endMs,
      value,
      count: Math.fround(count),
      pods: isOnePod ? undefined : pods,
      atMs,
      sample,
      traceId,
      fault,
    }
    this.observations.push({ signal, reading })
    return signal.key
  }

  /** Records how many requests or lines the sparse signals of a group are shares of. Gives its key. */
  addWhole(modality: Modality, entity: string, name: string, count: number): string {
    return this.add({ modality, entity, role: 'whole', name, scale: 'amount', unit: '' }, { value: count, count })
  }
}
