import { z } from 'zod'
import { DEFAULT_ENVIRONMENT } from '../telemetry.js'
import { Duration } from './duration.js'

export const NamespaceName = z
  .string()
  .regex(/^[a-z0-9]([a-z0-9-]{0,61}[a-z0-9])?$/, 'expected lower-case letters, digits and dashes')

export const kubernetesConfig = {
  kubernetes: z
    .strictObject({
      /** Whether `run` starts the kubernetes role when --roles is not given. */
      enabled: z.boolean().default(false),
      /** Unset: KUBECONFIG, then ~/.kube/config, then the pod's service account. */
      kubeconfig: z.string().min(1).optional(),
      /** Unset: the kubeconfig's current one. */
      context: z.string().min(1).optional(),
      /** Empty: all of them. */
      namespaces: z.array(NamespaceName).default([]),
      /** The environment that the cluster's telemetry states, so that the two meet. */
      environment: z.string().min(1).default(DEFAULT_ENVIRONMENT),
      /** The label of a pod, workload or namespace that names its team. */
      teamLabel: z.string().min(1).default('team'),
      /** How long a fault in a watched cluster must last to open an incident. Shorter ones are part of any deploy. */
      settle: Duration.prefault('30s'),
    })
    .prefault({}),
}
