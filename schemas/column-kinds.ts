// How each kind of value is written as a column. The hot loops use an index, since `for…of` is slow on lists of mixed kinds.
import { present, type StreamReader, type StreamWriter } from './column-streams.js'

/** The values that one field has in all the rows of a table. */
export interface Column<Value = unknown> {
  write(values: Value[], to: StreamWriter): void
  read(count: number, from: StreamReader): Value[]
}

export function strings(areNames: boolean): Column<string> {
  return {
    write(values, to) {
      let last: string | undefined
      for (let at = 0; at < values.length; at++) {
        const text = values[at] as string
        // Sorted rows repeat their strings, so -1 stands for the one before.
        if (text === last) to.integer(-1)
        else to.string(text)
        last = text
      }
    },
    read(count, from) {
      const values = new Array<string>(count)
      for (let at = 0, last = ''; at < count; at++) {
        const code = from.integer()
        if (code >= 0) last = from.string(code, areNames)
        values[at] = last
      }
      return values
    },
  }
}

const LARGE = 1000

/** V8 gives a field a box of its own in every row, and slows all code that made such rows, once it gets a double. */
function asSmallIntegers(values: number[]): number[] {
  const small = new Array<number>(values.length)
  for (let at = 0; at < values.length; at++) {
    const value = values[at] as number
    if (!Object.is(value | 0, value)) return values
    small[at] = value | 0
  }
  return small
}

/** Times are large and close together, so a column begins with a number that is taken from each of its values. */
export const INTEGERS: Column<number> = {
  write(values, to) {
    let least = values[0] ?? 0
    for (let at = 0; at < values.length && least >= LARGE; at++) least = Math.min(least, values[at] as number)
    if (least < LARGE) least = 0
    to.integer(least)
    for (let at = 0; at < values.length; at++) to.integer((values[at] as number) - least)
  },
  read(count, from) {
    const least = from.integer()
    const values = new Array<number>(count)
    for (let at = 0; at < count; at++) values[at] = least + from.integer()
    return asSmallIntegers(values)
  },
}

const isWhole = (value: number): boolean =>
  Number.isInteger(value) && Math.abs(value) < 2 ** 48 && !Object.is(value, -0)

/** Most readings are counts, which are written as twice their value. Any other number is a 1, and a double. */
export const NUMBERS: Column<number> = {
  write(values, to) {
    for (let at = 0; at < values.length; at++) {
      const value = values[at] as number
      if (isWhole(value)) to.integer(2 * value)
      else {
        to.integer(1)
        to.doubles.push(value)
      }
    }
  },
  read(count, from) {
    const values = new Array<number>(count)
    for (let at = 0; at < count; at++) {
      const twice = from.integer()
      values[at] = twice === 1 ? from.double() : twice / 2
    }
    return asSmallIntegers(values)
  },
}

/** As `NUMBERS`, but a double that has come before is written as 3 plus twice its place. */
export const LEVELS: Column<number> = {
  write(values, to) {
    const codes = new Map<number, number>()
    for (const value of values) {
      const code = isWhole(value) ? 2 * value : codes.get(value)
      to.integer(code ?? 1)
      if (code !== undefined) continue
      codes.set(value, 3 + 2 * codes.size)
      to.doubles.push(value)
    }
  },
  read(count, from) {
    const doubles: number[] = []
    return Array.from({ length: count }, () => {
      const code = from.integer()
      if (code % 2 === 0) return code / 2
      return present(code === 1 ? doubles[doubles.push(from.double()) - 1] : doubles[(code - 3) / 2], 'a number')
    })
  },
}

export const FLAGS: Column<boolean> = {
  write(values, to) {
    for (let at = 0; at < values.length; at++) to.integer(values[at] ? 1 : 0)
  },
  read(count, from) {
    const values = new Array<boolean>(count)
    for (let at = 0; at < count; at++) values[at] = from.integer() === 1
    return values
  },
}

export const BLOBS: Column<Buffer> = {
  write: (values, to) => void to.blobs.push(...values),
  read: (count, from) => Array.from({ length: count }, () => from.blob()),
}

/** For a field that may be `absent`: which rows have it, and then their values. */
export function sparse(inner: Column, absent: null | undefined): Column {
  return {
    write(values, to) {
      const given: unknown[] = []
      for (let at = 0; at < values.length; at++) {
        to.integer(values[at] === absent ? 0 : 1)
        if (values[at] !== absent) given.push(values[at])
      }
      if (given.length > 0) inner.write(given, to)
    },
    read(count, from) {
      const places: number[] = []
      for (let at = 0; at < count; at++) if (from.integer() === 1) places.push(at)
      const given = places.length > 0 ? inner.read(places.length, from) : []
      const values = new Array<unknown>(count).fill(absent)
      for (let at = 0; at < places.length; at++) values[places[at] as number] = given[at]
      return values
    },
  }
}

/** Most lists of a large window are one of these two, so the rows that are read share them. */
const COMMON_LISTS: Record<'empty' | 'one', unknown[]> = { empty: [], one: [1] }
for (const list of Object.values(COMMON_LISTS)) Object.freeze(list)

/** Each list's length, and then all their items. */
export function lists(inner: Column): Column<unknown[]> {
  return {
    write(values, to) {
      let total = 0
      for (const { length } of values) {
        to.integer(length)
        total += length
      }
      const items = new Array<unknown>(total)
      let next = 0
      for (const list of values) for (let at = 0; at < list.length; at++) items[next++] = list[at]
      if (items.length > 0) inner.write(items, to)
    },
    read(count, from) {
      const ends = new Array<number>(count)
      let total = 0
      for (let at = 0; at < count; at++) {
        total += Math.abs(from.integer())
        ends[at] = total
      }
      if (total > from.bytesLeft) throw new Error('a list is longer than its message')
      const items = total > 0 ? inner.read(total, from) : []
      return ends.map((end, at) => {
        const start = at > 0 ? (ends[at - 1] as number) : 0
        if (start === end) return COMMON_LISTS.empty
        return end - start === 1 && items[start] === 1 ? COMMON_LISTS.one : items.slice(start, end)
      })
    },
  }
}
