import { Client, Connection, WorkflowFailedError, type WorkflowHandle, WorkflowNotFoundError } from '@temporalio/client'
import { EnvironmentError, messageOf, rootCause } from '../../schemas/errors.js'
import type { Incident } from '../../schemas/incident.js'
import { FEEDBACK_GIVEN, INCIDENT_CHANGED, INPUT_ENDED, type InvestigationInput } from '../../workflows/signals.js'
import { RETRIES } from './retries.js'
import { connectionOptions, type TemporalSettings, unreachable } from './settings.js'

const CONNECT_TIMEOUT_MS = 10_000

export interface Investigations {
  /** Tells the incident's workflow, starting it if need be, that the stored incident has changed. */
  investigate(incident: Incident): Promise<void>
  /** Has the incident's workflow reflect on the feedback that is in the store. */
  giveFeedback(incidentId: string): Promise<void>
  /** Says that no more telemetry is coming, and waits until all that is due has been published. */
  awaitInvestigation(incidentId: string): Promise<void>
  /** Ends the incident's workflow, if it has one that is open. */
  abandon(incidentId: string): Promise<void>
  close(): Promise<void>
}

/** It connects when it is first used. */
export const lazyConnection = (settings: TemporalSettings): Connection =>
  Connection.lazy({ ...connectionOptions(settings), connectTimeout: CONNECT_TIMEOUT_MS, interceptors: RETRIES })

export async function connect(settings: TemporalSettings): Promise<Connection> {
  const connection = lazyConnection(settings)
  try {
    await connection.ensureConnected()
    await connection.workflowService.describeNamespace({ namespace: settings.namespace })
    return connection
  } catch (error) {
    await connection.close()
    throw unreachable(settings, error)
  }
}

export async function connectTemporal(settings: TemporalSettings): Promise<Investigations> {
  return investigationsOn(settings, await connect(settings))
}

export function investigationsOn(settings: TemporalSettings, connection = lazyConnection(settings)): Investigations {
  const client = new Client({ connection, namespace: settings.namespace })
  const signal = (incidentId: string, name: string): Promise<WorkflowHandle> =>
    client.workflow
      .signalWithStart('investigation', {
        workflowId: settings.workflowIdPrefix + incidentId,
        taskQueue: settings.taskQueue,
        args: [{ incidentId } satisfies InvestigationInput],
        signal: name,
        signalArgs: [],
      })
      .catch((error: unknown) => Promise.reject(unreachable(settings, rootCause(error))))
  return {
    async investigate(incident) {
      await signal(incident.id, INCIDENT_CHANGED)
    },
    async giveFeedback(incidentId) {
      await signal(incidentId, FEEDBACK_GIVEN)
    },
    async awaitInvestigation(incidentId) {
      const handle = await signal(incidentId, INPUT_ENDED)
      try {
        await handle.result()
      } catch (error) {
        if (!(error instanceof WorkflowFailedError)) throw unreachable(settings, rootCause(error))
        throw new EnvironmentError(`the investigation of ${incidentId} failed: ${messageOf(rootCause(error))}`)
      }
    },
    async abandon(incidentId) {
      const handle = client.workflow.getHandle(settings.workflowIdPrefix + incidentId)
      await handle.terminate('the replay was stopped').catch((error: unknown) => {
        if (!(error instanceof WorkflowNotFoundError)) throw unreachable(settings, rootCause(error))
      })
    },
    close: () => connection.close(),
  }
}
