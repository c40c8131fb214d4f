import { type Attributes, firstText } from './attributes.js'

const HTTP_STATUS = ['http.response.status_code', 'http.status_code']
const GRPC_STATUS = ['rpc.response.status_code', 'rpc.grpc.status_code']
export const STATUS_CODES = [...HTTP_STATUS, ...GRPC_STATUS]

/** gRPC's codes from 1 up, with the HTTP equivalents that google.rpc.Code gives. */
const GRPC_CODES = {
  CANCELLED: 499,
  UNKNOWN: 500,
  INVALID_ARGUMENT: 400,
  DEADLINE_EXCEEDED: 504,
  NOT_FOUND: 404,
  ALREADY_EXISTS: 409,
  PERMISSION_DENIED: 403,
  RESOURCE_EXHAUSTED: 429,
  FAILED_PRECONDITION: 400,
  ABORTED: 409,
  OUT_OF_RANGE: 400,
  UNIMPLEMENTED: 501,
  INTERNAL: 500,
  UNAVAILABLE: 503,
  DATA_LOSS: 500,
  UNAUTHENTICATED: 401,
}
const FROM_GRPC = new Map(
  Object.entries(GRPC_CODES).flatMap(([name, status], index) => [
    [name, status] as const,
    [String(index + 1), status] as const,
  ]),
)

/** Whether an HTTP status is a 4xx, which is the caller's doing and no failure of the callee. */
export const isRefusal = (status: number): boolean => status >= 400 && status < 500

/** An HTTP code, or the equivalent of a gRPC code other than OK; otherwise 0. */
export function statusIn(text: string): number {
  return /^[1-5]\d\d$/.test(text) ? Number(text) : (FROM_GRPC.get(text.toUpperCase()) ?? 0)
}

/** gRPC's code comes first, since its failures travel in an HTTP 200. */
export function statusOf(attributes: Attributes): number {
  return statusIn(firstText(attributes, GRPC_STATUS)) || statusIn(firstText(attributes, HTTP_STATUS))
}
