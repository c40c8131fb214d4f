import type { Config } from '../../schemas/config/config.js'
import { findTemporal } from '../cluster/addresses.js'
import { counted } from '../render/terminal.js'
import { connect } from '../temporal/client.js'
import { unreachable } from '../temporal/settings.js'
import { type Finding, type Remedies, reachRemedies, tlsRemedies } from './finding.js'

export const TEMPORAL_REMEDIES: Remedies = [
  ...tlsRemedies('temporal.tls'),
  [/namespace .*not found/i, 'Correct temporal.namespace, or make it with "temporal operator namespace create".'],
  [/UNAUTHENTICATED|PERMISSION_DENIED/, 'Set temporal.apiKey to a key that may use this namespace.'],
  ...reachRemedies('temporal.address'),
  [/UNAVAILABLE|before the deadline/, 'Check temporal.address, and set temporal.tls if the server expects TLS.'],
]

export async function* checkTemporal(config: Config): AsyncGenerator<Finding> {
  const settings = findTemporal(config)
  const { address, namespace, taskQueue, tls, apiKey } = settings
  const connection = await connect(settings)
  try {
    yield { status: 'ok', text: `connected to ${address}${tls || apiKey ? ' over TLS' : ''}, namespace ${namespace}` }
    const { pollers } = await connection.workflowService
      .describeTaskQueue({ namespace, taskQueue: { name: taskQueue } })
      .catch((error: unknown) => Promise.reject(unreachable(settings, error)))
    const text = `${counted(pollers.length, 'worker')} polled the task queue ${taskQueue} in the last few minutes`
    if (pollers.length > 0) yield { status: 'ok', text }
    else yield { status: 'warn', text, fix: 'Start "faultline run", or "faultline run --roles worker".' }
  } finally {
    await connection.close()
  }
}
