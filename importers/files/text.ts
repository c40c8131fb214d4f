import iconv from 'iconv-lite'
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

/** Undefined if the content is not text. */
export function openText(content: Content, intake: Intake): Text | undefined {
  const encoding: string = intake.settings.encoding ?? encodingOf(content.head)
  if (!iconv.encodingExists(encoding)) throw new InputError(`${intake.path}: the encoding "${encoding}" is unknown`)
  const head = iconv.decode(content.head, encoding)
  // biome-ignore lint/suspicious/noControlCharactersInRegex: they are what marks binary data
  if ((head.match(/[\0-\x08\x0e-\x19]/g)?.length ?? 0) > Math.max(2, head.length / 100)) return undefined
  if (encoding === 'Windows-1252' && !intake.settings.encoding)
    intake.warnings.add('it is not valid UTF-8, so it was read as Windows-1252 ("encoding" under input.files sets it)')
  const newline = head.includes('\n') || !head.includes('\r') ? '\n' : '\r'
  // Joined files have a byte-order mark in the middle too.
  const tidy = (line: string): string =>
    line.charCodeAt(0) === 0xfeff || line.endsWith('\r') ? line.replace(/^\ufeff|\r+$/g, '') : line
  async function* lines(): AsyncIterable<string[]> {
    const decoder = iconv.getDecoder(encoding)
    let rest = ''
    for await (const chunk of content.chunks) {
      const batch = decoder.write(chunk).split(newline)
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
