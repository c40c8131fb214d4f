import protobuf from 'protobufjs'

// The layout of OTLP's trace request, with every field, so that decoding by it is a full decode.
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

// The same request, with what lies below its scopes left as bytes.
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

const [request, envelope, spanHead] = [
  root.lookupType('Request'),
  root.lookupType('Envelope'),
  root.lookupType('SpanHead'),
]

export const readEnvelope = (bytes: Buffer): Envelope => envelope.decode(bytes) as unknown as Envelope
export const writeEnvelope = (value: Envelope): Buffer => Buffer.from(envelope.encode(value).finish())
export const readSpanHead = (bytes: Buffer): SpanHead => spanHead.decode(bytes) as unknown as SpanHead

/** Decodes every field, and gives the number of spans. */
export function decodeFully(bytes: Buffer): number {
  let count = 0
  for (const { scopes } of (request.decode(bytes) as unknown as Envelope).resources) {
    for (const { spans } of scopes) count += spans.length
  }
  return count
}

/** The requests in a file that puts four bytes of length before each. */
export function* requestsIn(file: Buffer): Generator<Buffer> {
  for (let at = 0; at < file.length; at += 4 + file.readUInt32BE(at)) {
    yield file.subarray(at + 4, at + 4 + file.readUInt32BE(at))
  }
}
