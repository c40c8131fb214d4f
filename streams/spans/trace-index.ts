import { hashTrace, TRACE_WORDS } from './ids.js'

/** The least power of two that leaves half of a hash table's slots free. */
export const slotsFor = (items: number): number => 2 << (32 - Math.clz32(items))

/** Numbers trace ids from 0, as a Map would if they were strings. */
export class TraceIndex {
  size = 0
  private readonly slots: Int32Array
  private readonly ids: Int32Array

  constructor(capacity: number) {
    this.slots = new Int32Array(slotsFor(capacity)).fill(-1)
    this.ids = new Int32Array(capacity * TRACE_WORDS)
  }

  /** -1 if it was never added. */
  find(words: Int32Array, at: number): number {
    return this.slots[this.slotOf(words, at)] ?? -1
  }

  add(words: Int32Array, at: number): number {
    const slot = this.slotOf(words, at)
    const known = this.slots[slot] ?? -1
    if (known >= 0) return known
    for (let word = 0; word < TRACE_WORDS; word++) this.ids[this.size * TRACE_WORDS + word] = words[at + word] ?? 0
    this.slots[slot] = this.size
    return this.size++
  }

  private slotOf(words: Int32Array, at: number): number {
    const { slots, ids } = this
    const mask = slots.length - 1
    for (let slot = hashTrace(words, at) & mask; ; slot = (slot + 1) & mask) {
      const own = (slots[slot] ?? -1) * TRACE_WORDS
      if (own < 0) return slot
      let same = 0
      while (same < TRACE_WORDS && ids[own + same] === words[at + same]) same++
      if (same === TRACE_WORDS) return slot
    }
  }
}
