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
      text = JSON.stringify(this.keys.map((key) => object[key]))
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
    this.objects.set(text, object)
    return object
  }
}

const spellings = new Map<z.ZodObject, Spelling>()

interface Packed {
  places: number[]
  distinct: string[]
}

/** A column of objects that recur. Equal ones are read as the same object, from one message and topic to the next. */
export function sharedObjects(contract: z.ZodObject): {
  contract: z.ZodType
  pack(objects: Shared[]): Packed
  unpack(packed: Packed): Shared[]
} {
  const spelling = spellings.get(contract) ?? new Spelling(contract)
  spellings.set(contract, spelling)
  return {
    contract: z.object({ places: z.array(z.int()), distinct: z.array(z.string()) }),
    pack(objects) {
      const distinct: string[] = []
      const known = new Map<Shared, number>()
      const places = objects.map((object) => {
        let place = known.get(object)
        if (place === undefined) {
          place = distinct.push(spelling.textOf(object)) - 1
          known.set(object, place)
        }
        return place
      })
      return { places, distinct }
    },
    unpack({ places, distinct }) {
      const objects = distinct.map((text) => spelling.objectOf(text))
      if (places.some((place) => !objects[place])) throw new Error('an object is missing')
      return places.map((place) => objects[place] as Shared)
    },
  }
}
