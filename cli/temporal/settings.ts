import { EnvironmentError, messageOf } from '../../schemas/errors.js'

export interface TemporalSettings {
  address: string
  namespace: string
  taskQueue: string
  /** Put before each incident's id, so that replays and installations that share a namespace stay apart. */
  workflowIdPrefix: string
}

export function unreachable({ address, namespace }: TemporalSettings, cause: unknown): EnvironmentError {
  const reason = messageOf(cause).split('\n')[0]
  return new EnvironmentError(`cannot use Temporal at ${address} (namespace ${namespace}): ${reason}`, { cause })
}
