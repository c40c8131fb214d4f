import { isUtf8 } from 'node:buffer'
import { readFileSync } from 'node:fs'
import { unreadable } from '../schemas/errors.js'

export function encodingOf(head: Buffer): string {
  const [a, b, c, d] = head
  if ((a === 0xff && b === 0xfe) || (a && b === 0 && c && d === 0)) return 'utf-16le'
  if ((a === 0xfe && b === 0xff) || (a === 0 && b && c === 0 && d)) return 'utf-16be'
  // One damaged byte does not make a file of UTF-8 a file in a legacy code page.
  const whole = head.subarray(0, head.findLastIndex((byte) => byte < 0x80) + 1)
  return isUtf8(whole) || /[^\0-\x7f\ufffd]/.test(whole.toString()) ? 'utf-8' : 'windows-1252'
}

/** The whole of a small file that a person may have saved, with no byte-order mark and with \n ending each line. */
export function readText(path: string): string {
  try {
    const bytes = readFileSync(path)
    return new TextDecoder(encodingOf(bytes)).decode(bytes).replace(/\r\n?/g, '\n')
  } catch (error) {
    throw unreadable(path, error)
  }
}
