import { readFileSync } from 'node:fs'
import { createRequire } from 'node:module'
import iconv from 'iconv-lite'
import { unreadable } from '../schemas/errors.js'

const detectEncodings = ['ascii', 'utf-8', 'utf-8-sig', 'utf-16', 'utf-16-le', 'utf-16-be', 'windows-1252']

/** The encoding's name for iconv-lite. A file that begins in ASCII may go on in UTF-8. */
export function encodingOf(bytes: Buffer): string {
  // Loaded on first use, since most commands read no file.
  const { detect }: typeof import('jschardet') = createRequire(import.meta.url)('jschardet')
  return (detect(bytes, { detectEncodings }).encoding ?? 'ascii').replace(/^(ascii|utf-8-sig)$/i, 'utf-8')
}

/** What a page or a chat leaves in pasted YAML, as a clause to add to the parser's message, which would not name it. */
export function pasteHint(text: string): string {
  const leftovers = { 'a no-break space': /^[^#"']*\u00a0/, 'a Markdown fence': /^```/ }
  for (const [name, pattern] of Object.entries(leftovers)) {
    const index = text.split('\n').findIndex((line) => pattern.test(line))
    if (index >= 0) return ` (line ${index + 1} has ${name})`
  }
  return ''
}

/** The whole of a small file that a person may have saved, with no byte-order mark and with \n ending each line. */
export function readText(path: string): string {
  try {
    const bytes = readFileSync(path)
    return iconv.decode(bytes, encodingOf(bytes)).replace(/\r\n?/g, '\n')
  } catch (error) {
    throw unreadable(path, error)
  }
}
