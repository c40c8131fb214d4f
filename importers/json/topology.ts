import { z } from 'zod'
import { resourceOf } from '../../schemas/resource.js'
import type { Intake } from '../intake.js'

const Topology = z.object({
  entities: z.array(z.object({ id: z.string(), name: z.string(), type: z.string().nullish() })).optional(),
  edges: z.array(z.object({ src: z.string().min(1), dst: z.string().min(1), relation: z.string().optional() })),
})

/** A graph of entities, whose `calls` edges are dependencies. A call between two parts counts for the services that contain them. */
export function readTopology(value: Record<string, unknown>, intake: Intake): boolean {
  const topology = 'edges' in value ? Topology.safeParse(value).data : undefined
  if (!topology) return false
  intake.format = 'JSON: topology'
  const entities = new Map(topology.entities?.map((entity) => [entity.id, entity]))
  const isService = (id: string): boolean => /service$/i.test(entities.get(id)?.type ?? '')
  const containers = new Map(
    topology.edges
      .filter(({ relation, src }) => relation === 'contains' && isService(src))
      .map(({ src, dst }) => [dst, src]),
  )
  const nameOf = (id: string): string => entities.get(isService(id) ? id : (containers.get(id) ?? id))?.name || id
  for (const { src, dst, relation = 'calls' } of topology.edges) {
    if (relation === 'calls' && nameOf(src) !== nameOf(dst))
      intake.declare(resourceOf({ service: nameOf(src) }), nameOf(dst))
  }
  return true
}
