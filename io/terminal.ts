import { terminalProgress } from './progress.js'

/** What moves the cursor, starts an escape sequence, breaks a line or turns the direction of text. */
const UNSAFE = /[\p{Cc}\p{Zl}\p{Zp}\p{Bidi_Control}]/gu
const CODES = { bold: 1, dim: 2, red: 31, green: 32, yellow: 33 }

export type Paint = (style: keyof typeof CODES, text: string) => string

/** Names and log lines come from telemetry, so they pass through here before they reach a terminal. */
export function plain(text: string): string {
  return text.replace(UNSAFE, (character) => (/\s/.test(character) ? ' ' : '\uFFFD'))
}

/** JSON.stringify escapes only some of the characters that a terminal acts on. */
export function jsonLine(value: unknown): string {
  return JSON.stringify(value).replace(UNSAFE, (unsafe) => `\\u${unsafe.charCodeAt(0).toString(16).padStart(4, '0')}`)
}

export function painter(stream: { isTTY?: boolean } = process.stdout): Paint {
  const coloured = stream.isTTY && !process.env.NO_COLOR && process.env.TERM !== 'dumb'
  return (style, text) => (coloured ? `\x1b[${CODES[style]}m${text}\x1b[0m` : text)
}

/** Breaks at spaces only, so that a name or an id can still be copied whole. */
export function wrap(text: string, columns: number): string[] {
  const lines: string[] = []
  for (const word of plain(text).split(/ +/)) {
    const last = lines.at(-1)
    if (last !== undefined && last.length + 1 + word.length <= columns) lines[lines.length - 1] = `${last} ${word}`
    else lines.push(word)
  }
  return lines
}

export function counted(count: number, noun: string): string {
  return `${count.toLocaleString('en')} ${noun}${count === 1 ? '' : 's'}`
}

export function warn(message: string, ...details: string[]): void {
  terminalProgress().clear()
  console.error([`faultline: ${message}`, ...details].map(plain).join('\n  '))
}
