import { z } from 'zod'

type Shared = Record<string, unknown>

const MAX_KNOWN_CHARS = 8 * 2 ** 20

/** Writes an object as a JSON list of its fields. Each is written, and read and checked, only once. */
class Spelling {
  private readonly keys: string[]
  private readonly texts = new WeakMap<Shared, string>()
  private readonly objects = new Map<string, Shared>()
  private knownChars = 0

  constructor(private readonly contract: z.ZodObject) {
    this.keys = Object.keys(contract.shape)
  }

  textOf(object: Shared): string {
    let text = this.texts.get(object)
    if (text === undefined) {
      // JSON.stringify gives a string in pieces, which each message would have to gather again.
      text = structuredClone(JSON.stringify(this.keys.map((key) => object[key])))
      this.texts.set(object, text)
    }
    return text
  }

  objectOf(text: string): Shared {
    const known = this.objects.get(text)
    if (known) return known
    const values = z.array(z.unknown()).parse(JSON.parse(text))
    const fields = this.keys.map((key, at) => [key, values[at]]).filter(([, value]) => value !== null)
    const object = this.contract.parse(Object.fromEntries(fields))
    this.knownChars += text.length
    if (this.knownChars > MAX_KNOWN_CHARS) {
      this.objects.clear()
      this.knownChars = 0
    }
    // A copy, since the text is a slice that would keep its whole message alive.
    this.objects.set(structuredClone(text), object)
    return object
  }
}

const spellings = new Map<z.ZodObject, Spelling>()

/** Equal objects of one contract are read as the same object, from one message and topic to the next. */
export function spellingOf(contract: z.ZodObject): Spelling {
  const spelling = spellings.get(contract) ?? new Spelling(contract)
  spellings.set(contract, spelling)
  return spelling
}
