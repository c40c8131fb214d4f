import { StringDecoder } from 'node:string_decoder'
import type { Content } from './content.js'

/** The content's lines, many at a time. */
export async function* linesOf(content: Content): AsyncIterable<string[]> {
  const decoder = new StringDecoder()
  let rest = ''
  for await (const chunk of content.chunks) {
    const text = rest + decoder.write(chunk)
    const lines = text.split(text.includes('\r') ? /\r?\n/ : '\n')
    rest = lines.pop() ?? ''
    yield lines
  }
  if (rest) yield [rest]
}
