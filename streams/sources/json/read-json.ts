import { InputError } from '../../../schemas/errors.js'
import { MAX_PIECE_BYTES } from '../files/content.js'
import type { Text } from '../files/text.js'
import { BrokenRow, type Intake } from '../intake.js'
import { isObject } from '../meaning/attributes.js'
import { readOtlpDocument } from '../otlp/file.js'

export async function readJsonText(text: Text, intake: Intake): Promise<void> {
  const whole: string[] = []
  const lineByLine = text.head.length === 1 || text.head[0]?.trim().endsWith('}')
  const read = (json: string): void => {
    let value: unknown
    try {
      value = JSON.parse(json)
    } catch {
      throw new BrokenRow('it is not valid JSON')
    }
    if (!isObject(value) || !readOtlpDocument(value, intake)) throw new BrokenRow('it is not OTLP')
  }
  let [position, size] = [0, 0]
  for await (const lines of text.lines) {
    for (const line of lines) {
      size += line.length
      position++
      if (lineByLine) line.trim() && intake.row(position, line, read)
      else if (size > MAX_PIECE_BYTES) throw new InputError(`${intake.path} is too large`)
      else whole.push(line)
    }
  }
  if (!lineByLine) intake.row(1, whole.join('\n'), read)
}
