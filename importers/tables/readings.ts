import { kindByName } from '../../streams/ingest/meaning/prometheus.js'
import { BrokenRow, quoted } from '../intake.js'
import { isAbsent } from '../values/numbers.js'
import { convertUnit, isBareCount } from '../values/units.js'
import type { Columns } from './columns.js'
import type { SeriesName } from './series-names.js'

export type AddReading = (timeUs: number, series: SeriesName, statedUnit: string, cell: string) => void

/** Adds a cell as a point. Cells such as "900 ms" and "1.2 s" are brought to the stated unit, or else the first one seen. */
export function readingsOf({ numbers, intake }: Columns): AddReading {
  const firstUnits = new Map<string, string>()
  return (timeUs, { resource, name, labels }, statedUnit, cell) => {
    let value = numbers.read(cell)
    if (Number.isNaN(value)) {
      if (isAbsent(cell)) return
      throw new BrokenRow(`${quoted(cell)}, for ${quoted(name)}, is not a number`)
    }
    let unit = statedUnit || (firstUnits.size ? firstUnits.get(name) : '') || ''
    if (numbers.unit && (isBareCount(numbers.unit) || (numbers.unit === 'm' && !unit)))
      value = convertUnit(value, numbers.unit, '')
    else if (numbers.unit) {
      unit ||= numbers.unit
      if (!statedUnit) firstUnits.set(name, unit)
      value = convertUnit(value, numbers.unit, unit)
    }
    if (!Number.isFinite(value))
      throw new BrokenRow(`${quoted(cell)}, for ${quoted(name)}, cannot be converted to ${unit}`)
    intake.add({
      signal: 'metric',
      timeUs,
      resource,
      name,
      unit,
      labels,
      kind: kindByName(name),
      value,
      observations: null,
    })
  }
}
