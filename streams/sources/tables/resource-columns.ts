import type { Resource } from '../../../schemas/telemetry.js'
import { BrokenRow } from '../intake.js'
import { resourceOf, serviceOfPod } from '../resource.js'
import { type Columns, cellAt } from './columns.js'

/** Claims the columns that say whose row it is. */
export function resourceColumns(columns: Columns): (row: string[]) => Resource {
  const indexes = (['service', 'pod', 'node', 'environment'] as const).map((role) => columns.claim(role))
  const present = indexes.filter((index) => index >= 0)
  const known = new Map<string, Resource>()
  return (row) => {
    let key = ''
    for (const index of present) key = key ? `${key}\n${row[index]}` : row[index] || '\n'
    let resource = known.get(key)
    if (!resource) {
      const [service, instance = '', node, environment] = indexes.map((index) => cellAt(row, index))
      if (!service && !instance && !node) throw new BrokenRow('it names no service, pod or node')
      resource = resourceOf({ service: service || serviceOfPod(instance), instance, node, environment })
      known.set(key, resource)
    }
    return resource
  }
}
