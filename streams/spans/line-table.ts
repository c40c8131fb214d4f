import type { LogRecord } from '../../schemas/telemetry.js'
import { SPAN_WORDS, TRACE_WORDS, writeId } from './ids.js'

// A row is the time as a double, and then these words.
const TRACE = 2
const SPAN = TRACE + TRACE_WORDS
const TEMPLATE = SPAN + SPAN_WORDS
const ROW_WORDS = 10
export const LINE_BYTES = ROW_WORDS * 4

/** A log line that was written inside a span. */
export interface TracedLine {
  timeUs: number
  spanHigh: number
  spanLow: number
  template: string
}

/** When and in which span each log line was written, as rows of numbers. */
export class LineTable {
  length = 0
  words = new Int32Array(0)
  private doubles = new Float64Array(0)
  private readonly templates: string[] = []

  /** Gives the number by which `add` takes the template. */
  define(template: string): number {
    return this.templates.push(template) - 1
  }

  add({ timeUs, traceId, spanId }: Pick<LogRecord, 'timeUs' | 'traceId' | 'spanId'>, template: number): void {
    const at = this.length++ * ROW_WORDS
    if (at === this.words.length) {
      const words = new Int32Array(Math.max(64 * ROW_WORDS, 2 * at))
      words.set(this.words)
      this.words = words
      this.doubles = new Float64Array(words.buffer)
    }
    this.doubles[at / 2] = timeUs
    writeId(traceId, this.words, at + TRACE, TRACE_WORDS)
    writeId(spanId, this.words, at + SPAN, SPAN_WORDS)
    this.words[at + TEMPLATE] = template
  }

  /** The place of a row's trace id in `words`. */
  traceAt(row: number): number {
    return row * ROW_WORDS + TRACE
  }

  timeUs(row: number): number {
    return this.doubles[(row * ROW_WORDS) / 2] ?? 0
  }

  line(row: number): TracedLine {
    const word = (field: number): number => this.words[row * ROW_WORDS + field] ?? 0
    return {
      timeUs: this.timeUs(row),
      spanHigh: word(SPAN),
      spanLow: word(SPAN + 1),
      template: this.templates[word(TEMPLATE)] ?? '',
    }
  }
}
