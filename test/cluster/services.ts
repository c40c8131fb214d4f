import { describe, inject } from 'vitest'

/** host:port of the shared services, or '' for one that could not be installed. Give topics and queues unique names. */
export const kafkaAddress = inject('kafkaAddress')
export const temporalAddress = inject('temporalAddress')

export const describeWithTemporal = describe.skipIf(!temporalAddress)
export const describeWithCluster = describe.skipIf(!kafkaAddress || !temporalAddress)
