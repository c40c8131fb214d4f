import { Connection } from '@temporalio/client'
import { counted } from '../../io/terminal.js'
import type { Config } from '../../schemas/config/config.js'
import { findTemporal } from '../addresses.js'
import { connectionOptions, unreachable } from '../temporal/settings.js'
import { type CheckResult, type Remedies, reachRemedies, tlsRemedies } from './check-result.js'

const CALL_TIMEOUT_MS = 15_000

export const TEMPORAL_REMEDIES: Remedies = [
  ...tlsRemedies('temporal.tls'),
  [/namespace .*not found/i, 'Correct temporal.namespace, or make it with "temporal operator namespace create".'],
  [/UNAUTHENTICATED|PERMISSION_DENIED/, 'Set temporal.apiKey to a key that may use this namespace.'],
  ...reachRemedies('temporal.address'),
  [/UNAVAILABLE/, 'Check temporal.address, and set temporal.tls if the server expects TLS.'],
]

export async function* checkTemporal(config: Config): AsyncGenerator<CheckResult> {
  const settings = findTemporal(config)
  const { address, namespace, taskQueue, tls, apiKey } = settings
  // Without the retries of `run`, whose timeout would hide the reason.
  const connection = Connection.lazy({ ...connectionOptions(settings), interceptors: [] })
  const { workflowService } = connection
  const ask = <Response>(call: () => Promise<Response>): Promise<Response> =>
    connection
      .withDeadline(Date.now() + CALL_TIMEOUT_MS, call)
      .catch((error) => Promise.reject(unreachable(settings, error)))
  try {
    await ask(() => workflowService.describeNamespace({ namespace }))
    yield { status: 'ok', text: `connected to ${address}${tls || apiKey ? ' over TLS' : ''}, namespace ${namespace}` }
    const { pollers } = await ask(() =>
      workflowService.describeTaskQueue({ namespace, taskQueue: { name: taskQueue } }),
    )
    const text = `${counted(pollers.length, 'worker')} polled the task queue ${taskQueue} in the last few minutes`
    if (pollers.length > 0) yield { status: 'ok', text }
    else yield { status: 'warn', text, fix: 'Start "faultline run", or "faultline run --roles worker".' }
  } finally {
    await connection.close()
  }
}
