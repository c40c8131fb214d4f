import type { ClusterObject, Kind } from '../../schemas/cluster-objects.js'

export interface ApiResource {
  kind: Kind
  /** '' is the core group. */
  group: string
  version: string
  plural: string
  isNamespaced: boolean
}

function resources(apiVersion: string, isNamespaced: boolean, plurals: Partial<Record<Kind, string>>): ApiResource[] {
  const [version = '', group = ''] = apiVersion.split('/').reverse()
  return Object.entries(plurals).map(([kind, plural]) => ({ kind: kind as Kind, group, version, plural, isNamespaced }))
}

/** All that Faultline asks the API server for. The Helm chart's role grants exactly these. */
export const RESOURCES: ApiResource[] = [
  ...resources('v1', true, {
    Pod: 'pods',
    Service: 'services',
    Event: 'events',
    ConfigMap: 'configmaps',
    ServiceAccount: 'serviceaccounts',
    PersistentVolumeClaim: 'persistentvolumeclaims',
    ResourceQuota: 'resourcequotas',
    LimitRange: 'limitranges',
  }),
  ...resources('apps/v1', true, {
    Deployment: 'deployments',
    ReplicaSet: 'replicasets',
    StatefulSet: 'statefulsets',
    DaemonSet: 'daemonsets',
  }),
  ...resources('batch/v1', true, { Job: 'jobs' }),
  ...resources('autoscaling/v2', true, { HorizontalPodAutoscaler: 'horizontalpodautoscalers' }),
  ...resources('discovery.k8s.io/v1', true, { EndpointSlice: 'endpointslices' }),
  ...resources('networking.k8s.io/v1', true, { Ingress: 'ingresses', NetworkPolicy: 'networkpolicies' }),
  ...resources('gateway.networking.k8s.io/v1', true, { HTTPRoute: 'httproutes' }),
  ...resources('networking.istio.io/v1beta1', true, {
    VirtualService: 'virtualservices',
    DestinationRule: 'destinationrules',
  }),
  ...resources('v1', false, { Node: 'nodes', Namespace: 'namespaces', PersistentVolume: 'persistentvolumes' }),
  ...resources('networking.k8s.io/v1', false, { IngressClass: 'ingressclasses' }),
  ...resources('storage.k8s.io/v1', false, { StorageClass: 'storageclasses' }),
]

/** A resource in one namespace, or with '' in the whole cluster. */
export interface Scope extends ApiResource {
  namespace: string
}

export function scopesFor(namespaces: string[]): Scope[] {
  return RESOURCES.flatMap((resource) =>
    (resource.isNamespaced && namespaces.length ? namespaces : ['']).map((namespace) => ({ ...resource, namespace })),
  )
}

export function pathOf({ group, version, namespace, plural }: Scope): string {
  return `${group ? `/apis/${group}` : '/api'}/${version}${namespace ? `/namespaces/${namespace}` : ''}/${plural}`
}

/** As `kubectl auth can-i` spells it. */
export function nameOf({ plural, group, namespace }: Scope): string {
  return `${plural}${group ? `.${group}` : ''}${namespace ? ` in ${namespace}` : ''}`
}

const USEFUL_NORMAL_EVENT =
  /^(Scheduled|Pulling|Pulled|Killing|BackOff|ScalingReplicaSet|SuccessfulDelete|FailedBinding|TriggeredScaleUp|Nominated)$/

/** Most Normal events are of no use to any check. */
export function isUseful(object: ClusterObject): boolean {
  return object.kind !== 'Event' || object.type !== 'Normal' || USEFUL_NORMAL_EVENT.test(object.reason)
}
