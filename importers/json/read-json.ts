import { InputError } from '../../schemas/errors.js'
import { MAX_PIECE_BYTES } from '../files/content.js'
import type { Text } from '../files/text.js'
import type { Intake } from '../intake.js'
import { JsonDocuments } from './documents.js'

/** A code fence or a comment, which people leave around JSON that they paste. */
const AROUND = /^(```\w*$|\/\/ |# )/

const bare = (lines: string[]): string[] => lines.map((line) => (AROUND.test(line) ? '' : line))

export function looksLikeJson(head: string[]): boolean {
  return /^\s*(\{\s*["}]|\[\s*[[{\]])/.test(bare(head).join('').slice(0, 1000))
}

function parseStrictly(json: string): unknown {
  try {
    return JSON.parse(json)
  } catch {
    return undefined
  }
}

/** Python writes NaN and Infinity bare. In quotes they are what Prometheus and OTLP write. */
const quoteNonFinite = (json: string): string =>
  json.replace(/"[^"\\\n]*(?:\\.[^"\\\n]*)*"?|NaN|-?Infinity/g, (token) => (token[0] === '"' ? token : `"${token}"`))

const parse = (json: string): unknown =>
  parseStrictly(json) ?? (/NaN|Infinity/.test(json) ? parseStrictly(quoteNonFinite(json)) : undefined)

/** The line at which JSON.parse gives up. Its own message is not used, since it quotes unredacted text. */
function faultIn(json: string): number {
  try {
    JSON.parse(json)
  } catch (error) {
    const position = /position (\d+)/.exec(String(error))?.[1]
    if (position || /end of JSON/.test(String(error)))
      return json.slice(0, Number(position ?? json.length)).split('\n').length
  }
  return 0
}

async function readWhole(batches: AsyncIterable<string[]>, intake: Intake, documents: JsonDocuments): Promise<void> {
  let json = ''
  for await (const lines of batches) {
    if (lines.length) json += `${bare(lines).join('\n')}\n`
    if (json.length > MAX_PIECE_BYTES)
      throw new InputError(
        `${intake.path} is one JSON document of more than ${MAX_PIECE_BYTES >> 20} MB; split it, or write it as JSON lines`,
      )
  }
  const whole = parse(json)
  // jq and `kubectl get --watch` write one indented document after another.
  const values = whole === undefined ? json.split(/(?<=^[}\]])\s*(?=[{[])/m).map(parse) : [whole]
  if (values.every((value) => value === undefined)) {
    const line = faultIn(json.trimEnd())
    throw new InputError(`${intake.path}${line ? `:${line}` : ''}: it is not valid JSON, or was cut off`)
  }
  intake.unit = 'item'
  for (const value of values) intake.row(intake.position, value, () => documents.read(value))
}

async function readLines(batches: AsyncIterable<string[]>, intake: Intake, documents: JsonDocuments): Promise<void> {
  let position = 0
  for await (const lines of batches) {
    for (const line of bare(lines)) {
      const value = /^\s*[{[]/.test(line) ? parse(line.endsWith('},') ? line.slice(0, -1) : line) : undefined
      position++
      if (value !== undefined) intake.row(position, value, () => documents.read(value))
      else if (line.trim()) documents.readOther(position, line)
    }
  }
}

/** Reads JSON lines a line at a time, and anything else as whole documents. */
export async function readJsonText({ head, lines }: Text, intake: Intake): Promise<void> {
  const [first = '', ...others] = bare(head).filter((line) => line.trim())
  const lineByLine =
    !others.length ||
    parse(first) !== undefined ||
    (first.startsWith('{"') && others.slice(0, 3).some((line) => line.startsWith('{') && parse(line)))
  const documents = new JsonDocuments(intake)
  await (lineByLine ? readLines : readWhole)(lines, intake, documents)
  documents.end()
}
