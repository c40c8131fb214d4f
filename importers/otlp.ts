import { decompress } from 'fzstd'
import protobuf from 'protobufjs/minimal.js'
import { InputError, messageOf } from '../schemas/errors.js'
import { type Decoded, decodeOtlp, decodeOtlpDocument } from '../streams/ingest/otlp/decode.js'
import { signalsOfJson } from '../streams/ingest/otlp/read-json.js'
import { signalOfProtobuf } from '../streams/ingest/otlp/read-protobuf.js'
import { nested } from '../streams/ingest/otlp/wire.js'
import { type Content, MAX_PIECE_BYTES, startsWith, ZSTD_MAGIC } from './files/content.js'
import { BrokenRow, type Intake } from './intake.js'

/** In a file, a malformed request is one broken row among many. */
function take(intake: Intake, decode: () => Decoded): void {
  let decoded: Decoded
  try {
    decoded = decode()
  } catch (error) {
    throw new BrokenRow(messageOf(error))
  }
  for (const reason of decoded.rejected) intake.skip(reason)
  for (const record of decoded.records) intake.item(record, () => intake.add(record))
}

/** False if the document is something else. */
export function readOtlpDocument(document: Record<string, unknown>, intake: Intake): boolean {
  const signals = signalsOfJson(document)
  for (const signal of signals) {
    intake.format = 'OTLP JSON'
    take(intake, () => decodeOtlpDocument(signal, document))
  }
  return signals.length > 0
}

function readMessage(stored: Buffer, intake: Intake): void {
  take(intake, () => {
    const bytes = startsWith(stored, ZSTD_MAGIC) ? decompress(stored) : stored
    if (bytes[0] !== '{'.charCodeAt(0))
      return decodeOtlp(signalOfProtobuf(bytes), bytes, 'protobuf', Number.POSITIVE_INFINITY)
    intake.format = 'OTLP JSON'
    const document = JSON.parse(new TextDecoder().decode(bytes))
    return decodeOtlpDocument(signalsOfJson(document)[0] ?? 'traces', document)
  })
}

/** Where the message at the start of the bytes lies. */
type Framing = (bytes: Buffer) => { start: number; end: number }

/** The Collector's file exporter puts four bytes of length before each request, which it may have compressed. */
const lengthPrefixed: Framing = (bytes) => ({ start: 4, end: 4 + bytes.readUInt32BE() })

/** A bare request is a list of resources, and each of them alone is a request too. */
const bare: Framing = (bytes) => {
  const reader = protobuf.Reader.create(bytes)
  const sound = reader.uint32() === nested(1)
  return { start: 0, end: sound ? reader.uint32() + reader.pos : Number.POSITIVE_INFINITY }
}

const MAX_HEADER_BYTES = 6

/** How the file is framed, if it begins as binary OTLP does. */
export function otlpFramingOf(head: Buffer): Framing | undefined {
  if (head.length < 2 * MAX_HEADER_BYTES) return undefined
  const first = head.subarray(4)
  const request =
    first[0] === nested(1) || startsWith(first, ZSTD_MAGIC) || first.toString('latin1', 0, 10) === '{"resource'
  if (request && (head[0] ?? 0) < 9 && !(head[1] && head[2] === 0)) return lengthPrefixed
  const afterLength = head[head.findIndex((byte, index) => index > 0 && byte < 0x80) + 1]
  const binary = head.subarray(0, 256).some((byte) => byte === nested(2))
  return head[0] === nested(1) && (afterLength === nested(1) || afterLength === nested(2)) && binary ? bare : undefined
}

export async function readOtlpFile(content: Content, framing: Framing, intake: Intake): Promise<void> {
  intake.format = 'OTLP protobuf'
  intake.unit = 'message'
  let held: Buffer[] = []
  let [heldBytes, wantedBytes, position] = [0, 0, 0]
  for await (const chunk of content.chunks) {
    held.push(chunk)
    heldBytes += chunk.length
    if (heldBytes < wantedBytes) continue
    let bytes = Buffer.concat(held)
    while (bytes.length >= MAX_HEADER_BYTES) {
      const { start, end } = framing(bytes)
      if (end > MAX_PIECE_BYTES)
        throw new InputError(
          `${intake.path}: message ${position + 1} is damaged, or larger than ${MAX_PIECE_BYTES >> 20} MB`,
        )
      wantedBytes = end
      if (end > bytes.length) break
      intake.row(++position, bytes.subarray(start, end), (message) => readMessage(message, intake))
      bytes = bytes.subarray(end)
      wantedBytes = 0
    }
    held = [bytes]
    heldBytes = bytes.length
  }
  intake.position = position + 1
  if (heldBytes) intake.skip('the file ends in the middle of it')
}
