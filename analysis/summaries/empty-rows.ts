import type { CallRow, OperationRow } from '../../schemas/summary.js'
import type { SpanSite } from '../../schemas/telemetry.js'
import { emptySketch } from './sketch.js'

export type Copy = Pick<OperationRow, 'service' | 'instance' | 'namespace' | 'cluster'>

// Rows are written out in full, since those made by spreading take several times as long to make and to read.

export function emptyOperation(
  { service, namespace, cluster, instance }: Copy,
  kind: SpanSite['kind'],
  operation: string,
  root: boolean,
  queue: string,
): OperationRow {
  return {
    service,
    namespace,
    cluster,
    instance,
    operation,
    root,
    kind,
    queue,
    errors: 0,
    failures: [],
    weight: 0,
    errorWeight: 0,
    duration: emptySketch(),
    slowestUs: 0,
    slowTraceId: '',
    failedTraceId: '',
    self: emptySketch(),
  }
}

export function emptyCall({ service, namespace, cluster, instance }: Copy, callee: string): CallRow {
  return {
    service,
    namespace,
    cluster,
    instance,
    callee,
    calleeInstance: '',
    calleeNamespace: '',
    address: '',
    system: '',
    operation: '',
    async: false,
    errors: 0,
    failures: [],
    weight: 0,
    errorWeight: 0,
    duration: emptySketch(),
    slowestUs: 0,
    slowTraceId: '',
    failedTraceId: '',
    statement: '',
    unanswered: 0,
    wire: emptySketch(),
  }
}
