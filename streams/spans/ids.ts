// Ids are held as 32-bit words, the most significant first. None of these functions may change, or an upgrade would
// part the spans of a trace.

export const TRACE_WORDS = 4
export const SPAN_WORDS = 2

const DIGITS = new Int8Array(128).fill(-1)
for (let digit = 0; digit < 16; digit++) DIGITS[digit.toString(16).charCodeAt(0)] = digit

/** Each bit of the word changes about half the bits of the result. */
export function mix(hash: number, word: number): number {
  const spread = Math.imul(hash ^ word, 0x9e3779b1)
  return Math.imul(spread ^ (spread >>> 15), 0x85ebca6b) ^ (spread >>> 13)
}

function writeHex(id: string, words: Int32Array, at: number, count: number): boolean {
  if (id.length !== count * 8) return false
  let invalid = 0
  for (let word = 0; word < count; word++) {
    let value = 0
    for (let char = word * 8; char < word * 8 + 8; char++) {
      const digit = DIGITS[id.charCodeAt(char)] ?? -1
      invalid |= digit
      value = (value << 4) | digit
    }
    words[at + word] = value
  }
  return invalid >= 0
}

export function hashText(text: string, seed: number): number {
  let hash = seed
  for (let at = 0; at < text.length; at++) hash = mix(hash, text.charCodeAt(at))
  return hash
}

/** An id that is not lower-case hex of that length is hashed, and gives false. No id at all is written as zeros. */
export function writeId(id: string, words: Int32Array, at: number, count: number): boolean {
  if (writeHex(id, words, at, count)) return true
  for (let word = 0; word < count; word++) words[at + word] = id ? hashText(id, mix(word + 1, id.length)) : 0
  return false
}

export function hashTrace(words: Int32Array, at: number): number {
  return mix(mix(mix(mix(0, words[at] ?? 0), words[at + 1] ?? 0), words[at + 2] ?? 0), words[at + 3] ?? 0)
}

const spelling = Buffer.alloc(TRACE_WORDS * 4)

export function spellTrace(words: Int32Array, at: number): string {
  for (let word = 0; word < TRACE_WORDS; word++) spelling.writeInt32BE(words[at + word] ?? 0, word * 4)
  return spelling.toString('hex')
}
