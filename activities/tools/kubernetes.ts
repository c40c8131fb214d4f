import { stringify } from 'yaml'
import { z } from 'zod'
import { groupBy } from '../../analysis/collections.js'
import { Cluster } from '../../analysis/kubernetes/cluster.js'
import { createdMs, msOf, updatedMs } from '../../analysis/kubernetes/objects.js'
import { lasting } from '../../io/time-text.js'
import { type ClusterObject, Kind } from '../../schemas/cluster-objects.js'
import { InputError } from '../../schemas/errors.js'
import type { Holder } from '../evidence/evidence-builder.js'
import { sighting, wholeOf } from './facts.js'
import { relatedTo, stateOf, withoutDefaults, workloadOf } from './objects.js'
import { defineTool, type Fact, firstFacts, hasWords, Name, RANGE, Service, Words, wordsOf } from './tool.js'
import type { View } from './view.js'

/** With no more objects than this, all their fields are shown. */
const MAX_WHOLE_OBJECTS = 2
const TROUBLE_STRENGTH = 0.5
/** These would crowd an overview, and mostly repeat other objects. */
const DERIVED = ['ReplicaSet', 'Endpoints', 'EndpointSlice', 'ServiceAccount', 'Secret']

function holderOf(object: ClusterObject, cluster: Cluster, view: View): Holder {
  const { name, namespace } = object.metadata
  const workload = workloadOf(object, cluster)
  if (!workload) return { component: namespace || name }
  const id = view.telemetry.directory.known(workload.name, workload.namespace)
  return id ? wholeOf(view, id) : { component: workload.name, service: workload.name, namespace: workload.namespace }
}

const titleOf = ({ kind, metadata: { namespace, name } }: ClusterObject): string =>
  `${kind} ${namespace ? `${namespace}/` : ''}${name}`

function describeAge(object: ClusterObject, nowMs: number): string {
  const [madeMs, changedMs] = [createdMs(object), updatedMs(object)]
  if (!changedMs || changedMs > nowMs) return ''
  return ` (${changedMs > madeMs ? 'changed' : 'made'} ${lasting(nowMs - changedMs)} before)`
}

export const getKubernetesObjects = defineTool({
  name: 'get_kubernetes_objects',
  description:
    "Kubernetes objects as they were at the range's end, those in trouble and the last changed first, with their warnings. " +
    `Narrow it to ${MAX_WHOLE_OBJECTS} objects to see all their fields.`,
  parameters: z.strictObject({
    service: Service.optional().describe('all that belongs to this workload or node'),
    kind: Kind.optional(),
    namespace: Name.optional(),
    name: Name.optional(),
    text: Words.optional().describe('words in any field'),
    to: RANGE.to,
  }),
  async run({ service, kind, namespace, name, text }, context) {
    const { environment, toMs } = context.scope
    const objects = await context.store.cluster.find(environment, { atMs: toMs })
    if (objects.length === 0) return { notes: ['No Kubernetes objects are known at this time.'] }
    const cluster = new Cluster({ atMs: toMs, objects, listed: [], logs: [] })
    const view = await context.view()
    const entity = service ? view.find(service) : undefined
    const related = service ? relatedTo(entity?.name ?? service, namespace ?? entity?.namespace, cluster) : objects
    if (!related) throw new InputError(`no workload, node or namespace is called ${JSON.stringify(service)}`)
    const words = wordsOf(text)
    const newsMs = (object: ClusterObject): number =>
      Math.max(updatedMs(object), ...cluster.eventsOf(object).map(({ lastTimestamp }) => msOf(lastTimestamp)))
    const hidden = service || text ? ['Event'] : ['Event', ...DERIVED]
    const found = related
      .filter((object) => object.kind === (kind ?? object.kind) && (kind || name || !hidden.includes(object.kind)))
      .filter(({ metadata }) => service || metadata.namespace === (namespace ?? metadata.namespace))
      .filter(({ metadata }) => metadata.name === (name ?? metadata.name))
      .filter((object) => words.length === 0 || hasWords(JSON.stringify(withoutDefaults(object)), words))
      .map((object) => ({ object, ...stateOf(object, cluster) }))
      .sort(
        (a, b) => Number(b.isTroubled) - Number(a.isTroubled) || (service ? 0 : newsMs(b.object) - newsMs(a.object)),
      )
    const counts = [...groupBy(found.length ? found.map(({ object }) => object) : related, (object) => object.kind)]
    const tally = counts.map(([each, { length }]) => `${length} ${each}`).join(', ')
    const whole = found.flatMap(({ object }) =>
      found.length <= MAX_WHOLE_OBJECTS ? stringify(withoutDefaults(object), { lineWidth: 0 }).split('\n') : [],
    )
    return {
      notes: whole.length ? whole : [found.length ? tally : `No object matches. There are ${tally}.`],
      ...firstFacts(
        found,
        ({ object, text: state, isTroubled }): Fact =>
          sighting(holderOf(object, cluster, view), updatedMs(object) || toMs, {
            ...{ modality: 'event', role: 'object', signal: titleOf(object) },
            text: `${titleOf(object)}${describeAge(object, toMs)}${state && `: ${state}`}`,
            ...(isTroubled && { strength: TROUBLE_STRENGTH, shape: 'level shift up' }),
          }),
      ),
    }
  },
})
