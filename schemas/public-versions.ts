// The versions of the two topics that outside consumers decode. Version 1 is released: its fields and their order are fixed.
import { z } from 'zod'
import { Alert, EnrichedAlert } from './alert.js'
import { type AvroCodec, avroCodec } from './avro.js'
import { Cause, Diagnosis, Evidence, Step } from './diagnosis.js'

export interface PublicVersion<Value> extends AvroCodec<Value> {
  /** Checks a value in its JSON form, and drops the fields that this version lacks. */
  contract: z.ZodType<Value>
}

export type PublicVersions<Value> = Record<1 | 2, PublicVersion<Value>>

const fields = <Key extends string>(...keys: Key[]): Record<Key, true> =>
  Object.fromEntries(keys.map((key) => [key, true])) as Record<Key, true>

const EvidenceV1 = Evidence.pick({
  ...fields('id', 'modality', 'component', 'service', 'text', 'signal', 'role', 'direction', 'shape', 'since'),
  ...fields('baseline', 'observed', 'unit', 'strength', 'points', 'sample', 'traceId', 'query'),
})

const DiagnosisV1 = Diagnosis.pick({
  ...fields('schemaVersion', 'kind', 'incidentId', 'queryId', 'environment', 'sequence', 'asOf', 'detectedAt'),
  ...fields('resolvedAt', 'status', 'startedAt', 'summary', 'severity', 'reasoner', 'causes', 'evidence', 'chain'),
  ...fields('ruledOut', 'calls', 'changes', 'missing', 'degraded', 'steps', 'nextSteps', 'revisions', 'precedents'),
  ...fields('dismissed', 'modelPasses', 'usage', 'rejected'),
}).extend({
  causes: Cause.pick(fields('component', 'service', 'family', 'type', 'confidence', 'evidence')).array(),
  evidence: EvidenceV1.array(),
  steps: Step.pick(fields('agent', 'action', 'observation', 'flow')).array(),
})

const EnrichedAlertV1 = EnrichedAlert.pick({
  ...fields('schemaVersion', 'alertId', 'sequence', 'receivedAt', 'alert', 'environment', 'component', 'status'),
  ...fields('role', 'cause', 'confidence', 'summary', 'incidentId', 'link'),
}).extend({ cause: Cause.pick(fields('component', 'service', 'family', 'type')).optional() })

export const diagnosisVersions: PublicVersions<Diagnosis> = {
  1: { ...avroCodec('Diagnosis', 1, DiagnosisV1), contract: DiagnosisV1 },
  2: { ...avroCodec('Diagnosis', 2, Diagnosis), contract: Diagnosis },
}

/** In Avro the original alert travels as JSON text, since it may have any fields. */
function enrichedAlertVersion(version: number, contract: typeof EnrichedAlertV1): PublicVersion<EnrichedAlert> {
  const wire = avroCodec('EnrichedAlert', version, contract.extend({ alert: z.string() }))
  return {
    ...wire,
    contract,
    encode: (enriched) => wire.encode({ ...enriched, alert: JSON.stringify(enriched.alert) }),
    decode(bytes) {
      const decoded = wire.decode(bytes)
      return { ...decoded, alert: Alert.parse(JSON.parse(decoded.alert)) }
    },
  }
}

export const enrichedAlertVersions: PublicVersions<EnrichedAlert> = {
  1: enrichedAlertVersion(1, EnrichedAlertV1),
  2: enrichedAlertVersion(2, EnrichedAlert),
}
