import { z } from 'zod'
import { DEFAULT_ENVIRONMENT } from '../telemetry.js'
import { Duration } from './duration.js'

export const NamespaceName = z
  .string()
  .regex(/^[a-z0-9]([a-z0-9-]{0,61}[a-z0-9])?$/, 'expected lower-case letters, digits and dashes')

export const kubernetesConfig = {
  kubernetes: z
    .strictObject({
      enabled: z
        .boolean()
        .default(false)
        .describe('Whether `run` starts the kubernetes role when --roles is not given.'),
      kubeconfig: z
        .string()
        .min(1)
        .optional()
        .describe("The kubeconfig's path. Unset: KUBECONFIG, then ~/.kube/config, then the pod's service account."),
      context: z.string().min(1).optional().describe("The kubeconfig's context. Unset: its current one."),
      namespaces: z.array(NamespaceName).default([]).describe('The namespaces to read. Empty: all of them.'),
      environment: z
        .string()
        .min(1)
        .default(DEFAULT_ENVIRONMENT)
        .describe("The environment that the cluster's telemetry states, so that the two meet."),
      teamLabel: z
        .string()
        .min(1)
        .default('team')
        .describe('The label of a pod, workload or namespace that names its team.'),
      settle: Duration.prefault('30s').describe(
        'How long a fault in a watched cluster must last to open an incident. Shorter ones are part of any deploy.',
      ),
    })
    .prefault({}),
}
