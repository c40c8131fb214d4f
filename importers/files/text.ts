import { StringDecoder } from 'node:string_decoder'
import { encodingOf } from '../../io/text-file.js'
import { InputError } from '../../schemas/errors.js'
import type { Intake } from '../intake.js'
import { type Content, MAX_PIECE_BYTES } from './content.js'

export interface Text {
  /** The first lines; the last of them may be incomplete. */
  head: string[]
  /** All the lines, many at a time. */
  lines: AsyncIterable<string[]>
}

function decoderOf(encoding: string): (bytes: Buffer) => string {
  // For UTF-8, StringDecoder is several times faster.
  const decoder = encoding === 'utf-8' ? new StringDecoder() : new TextDecoder(encoding)
  return (bytes) => (decoder instanceof StringDecoder ? decoder.write(bytes) : decoder.decode(bytes, { stream: true }))
}

/** Undefined if the content is not text. */
export function openText(content: Content, intake: Intake): Text | undefined {
  const encoding = encodingOf(content.head)
  const head = decoderOf(encoding)(content.head)
  // biome-ignore lint/suspicious/noControlCharactersInRegex: they are what marks binary data
  if (head.replace(/[^\0-\x08\x0e-\x19]+/g, '').length > head.length / 100) return undefined
  if (encoding === 'windows-1252') intake.warnings.add('it is not UTF-8, so it was read as Windows-1252')
  const newline = head.includes('\n') || !head.includes('\r') ? '\n' : '\r'
  // Joined files have a byte-order mark in the middle too.
  const tidy = (line: string): string =>
    line.charCodeAt(0) === 0xfeff || line.endsWith('\r') ? line.replace(/^\ufeff|\r+$/g, '') : line
  async function* lines(): AsyncIterable<string[]> {
    const decode = decoderOf(encoding)
    let rest = ''
    for await (const chunk of content.chunks) {
      const batch = decode(chunk).split(newline)
      batch[0] = rest + batch[0]
      rest = batch.pop() ?? ''
      if (rest.length > MAX_PIECE_BYTES)
        throw new InputError(`${intake.path} has a line of more than ${MAX_PIECE_BYTES >> 20} MB`)
      yield batch.map(tidy)
    }
    // DOS ends a file with Ctrl-Z.
    if (rest) yield [tidy(rest.replace('\x1a', ''))]
  }
  return { head: head.split(newline).map(tidy), lines: lines() }
}
