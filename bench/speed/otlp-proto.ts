import protobuf from 'protobufjs'
import type { OtlpSignal } from '../../streams/ingest/otlp/items.js'

// The layout of OTLP's requests, with every field that the workloads have, so that decoding by it is a full decode.
const { root } = protobuf.parse(`syntax = "proto3";
message Request { repeated ResourceSpans resources = 1; }
message ResourceSpans { Resource resource = 1; repeated ScopeSpans scopes = 2; string schemaUrl = 3; }
message Resource { repeated KeyValue attributes = 1; uint32 dropped = 2; }
message ScopeSpans { Scope scope = 1; repeated Span spans = 2; string schemaUrl = 3; }
message Scope { string name = 1; string version = 2; repeated KeyValue attributes = 3; uint32 dropped = 4; }
message Span {
  bytes traceId = 1; bytes spanId = 2; string traceState = 3; bytes parentId = 4; string name = 5; int32 kind = 6;
  fixed64 start = 7; fixed64 end = 8; repeated KeyValue attributes = 9; uint32 droppedAttributes = 10;
  repeated Event events = 11; uint32 droppedEvents = 12; repeated Link links = 13; uint32 droppedLinks = 14;
  Status status = 15; fixed32 flags = 16;
}
message Event { fixed64 time = 1; string name = 2; repeated KeyValue attributes = 3; uint32 dropped = 4; }
message Link {
  bytes traceId = 1; bytes spanId = 2; string traceState = 3; repeated KeyValue attributes = 4; uint32 dropped = 5;
  fixed32 flags = 6;
}
message Status { string message = 2; int32 code = 3; }
message KeyValue { string key = 1; Value value = 2; }
message Value {
  oneof is { string text = 1; bool flag = 2; int64 integer = 3; double real = 4; List list = 5; Pairs pairs = 6; bytes raw = 7; }
}
message List { repeated Value values = 1; }
message Pairs { repeated KeyValue values = 1; }

message LogsRequest { repeated ResourceLogs resources = 1; }
message ResourceLogs { Resource resource = 1; repeated ScopeLogs scopes = 2; string schemaUrl = 3; }
message ScopeLogs { Scope scope = 1; repeated Log logs = 2; string schemaUrl = 3; }
message Log {
  fixed64 time = 1; int32 severity = 2; string severityText = 3; Value body = 5; repeated KeyValue attributes = 6;
  fixed32 flags = 8; bytes traceId = 9; bytes spanId = 10; fixed64 observed = 11;
}

message MetricsRequest { repeated ResourceMetrics resources = 1; }
message ResourceMetrics { Resource resource = 1; repeated ScopeMetrics scopes = 2; string schemaUrl = 3; }
message ScopeMetrics { Scope scope = 1; repeated Metric metrics = 2; string schemaUrl = 3; }
message Metric { string name = 1; string description = 2; string unit = 3; Sum gauge = 5; Sum sum = 7; Histogram histogram = 9; }
message Sum { repeated Point points = 1; int32 temporality = 2; bool monotonic = 3; }
message Point { fixed64 start = 2; fixed64 time = 3; double real = 4; repeated KeyValue attributes = 7; }
message Histogram { repeated HistogramPoint points = 1; int32 temporality = 2; }
message HistogramPoint {
  fixed64 start = 2; fixed64 time = 3; fixed64 count = 4; double sum = 5; repeated fixed64 counts = 6;
  repeated double bounds = 7; repeated KeyValue attributes = 9;
}

// The trace request, with what lies below its scopes left as bytes.
message Envelope { repeated EnvelopeResource resources = 1; }
message EnvelopeResource { bytes resource = 1; repeated EnvelopeScope scopes = 2; }
message EnvelopeScope { bytes scope = 1; repeated bytes spans = 2; }
message SpanHead { bytes traceId = 1; bytes spanId = 2; bytes parentId = 4; fixed64 start = 7; fixed64 end = 8; }`)

export interface Envelope {
  resources: { resource: Buffer; scopes: { scope: Buffer; spans: Buffer[] }[] }[]
}

export interface SpanHead {
  traceId: Buffer
  spanId: Buffer
  parentId: Buffer
  start: object
  end: object
}

const REQUESTS = {
  traces: root.lookupType('Request'),
  logs: root.lookupType('LogsRequest'),
  metrics: root.lookupType('MetricsRequest'),
}
const [envelope, spanHead] = [root.lookupType('Envelope'), root.lookupType('SpanHead')]

export const readEnvelope = (bytes: Buffer): Envelope => envelope.decode(bytes) as unknown as Envelope
export const writeEnvelope = (value: Envelope): Buffer => Buffer.from(envelope.encode(value).finish())
export const readSpanHead = (bytes: Buffer): SpanHead => spanHead.decode(bytes) as unknown as SpanHead

export const writeRequest = (signal: OtlpSignal, resources: object[]): Buffer =>
  Buffer.from(REQUESTS[signal].encode({ resources }).finish())

type Metric = Record<'gauge' | 'sum' | 'histogram', { points: unknown[] } | null>
type Request = { resources: { scopes: { spans?: unknown[]; logs?: unknown[]; metrics?: Metric[] }[] }[] }

/** Decodes every field, and gives the number of spans, lines or points. */
export function decodeFully(signal: OtlpSignal, bytes: Buffer): number {
  let count = 0
  for (const { scopes } of (REQUESTS[signal].decode(bytes) as unknown as Request).resources) {
    for (const { spans, logs, metrics = [] } of scopes) {
      count += (spans ?? logs)?.length ?? 0
      for (const { gauge, sum, histogram } of metrics) count += (gauge ?? sum ?? histogram)?.points.length ?? 0
    }
  }
  return count
}

/** The requests in a file that puts four bytes of length before each. */
export function* requestsIn(file: Buffer): Generator<Buffer> {
  for (let at = 0; at < file.length; at += 4 + file.readUInt32BE(at)) {
    yield file.subarray(at + 4, at + 4 + file.readUInt32BE(at))
  }
}
