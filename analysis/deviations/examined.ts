// A wide outage has thousands of findings, so no rule may go through every signal for each of them.
import type { Signal } from '../../schemas/series.js'
import { entry, groupBy } from '../collections.js'
import type { Role } from '../signals/roles.js'
import type { Scan } from './scan.js'

const byRole = new WeakMap<Signal[], Map<string, Signal[]>>()
const byEntity = new WeakMap<Signal[], Map<string, Signal[]>>()

export const examinedInRole = ({ examined }: Scan, role: Role): readonly Signal[] =>
  entry(byRole, examined, () => groupBy(examined, (signal) => signal.role)).get(role) ?? []

export const examinedOf = ({ examined }: Scan, entity: string): readonly Signal[] =>
  entry(byEntity, examined, () => groupBy(examined, (signal) => signal.entity)).get(entity) ?? []
