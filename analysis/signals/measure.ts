import type { Meaning } from '../catalogue/catalogue.js'
import type { MetricValue } from '../summaries/increments.js'
import type { Subject } from './metric-subjects.js'
import type { SignalFields } from './sheet.js'

/** One series in one window, with its meaning and its subject. */
export interface Measure extends Subject {
  metric: MetricValue
  meaning: Meaning
  /** The labels that tell it from the other things that its metric measures for the subject. */
  part: string
}

/** What every signal that is made from this series has in common. */
export function fieldsOf({
  entity,
  caller,
  metric,
  meaning,
  part,
}: Measure): Omit<SignalFields, 'role' | 'scale' | 'unit'> {
  const { label, guessed, reason } = meaning
  const name = part ? `${metric.name}{${part}}` : metric.name
  return { modality: 'metric', entity, caller, name, label, reason, guessed: guessed || undefined }
}
