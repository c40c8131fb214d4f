interface Lookup<Key, Value> {
  get(key: Key): Value | undefined
  set(key: Key, value: Value): unknown
}

/** The map's entry for `key`, made first if there is none. */
export function entry<Key, Value>(map: Lookup<Key, Value>, key: Key, make: () => Value): Value {
  let value = map.get(key)
  if (value === undefined) {
    value = make()
    map.set(key, value)
  }
  return value
}

export function groupBy<Item, Key>(items: Iterable<Item>, keyOf: (item: Item) => Key): Map<Key, Item[]> {
  const groups = new Map<Key, Item[]>()
  for (const item of items) {
    const key = keyOf(item)
    const group = groups.get(key)
    if (group) group.push(item)
    else groups.set(key, [item])
  }
  return groups
}

export function unique<Item>(items: Iterable<Item>): Item[] {
  return [...new Set(items)]
}

export function sumOf<Item>(items: Iterable<Item>, amount: (item: Item) => number): number {
  let sum = 0
  for (const item of items) sum += amount(item)
  return sum
}

/** The first of the items that score highest. */
export function best<Item>(items: Iterable<Item>, score: (item: Item) => number): Item | undefined {
  let leader: { item: Item; score: number } | undefined
  for (const item of items) {
    const scored = score(item)
    if (!leader || scored > leader.score) leader = { item, score: scored }
  }
  return leader?.item
}

/** A map with a key of several parts, for where joining them into one string would take most of the time. */
export class Branch<Value> {
  value: Value | undefined = undefined
  // Most branches have one child, and a map takes several times the room of a branch.
  private firstPart: unknown = undefined
  private first: Branch<Value> | undefined = undefined
  private others: Map<unknown, Branch<Value>> | undefined = undefined

  at(part: unknown): Branch<Value> {
    if (!this.first) {
      this.firstPart = part
      this.first = new Branch()
    }
    if (part === this.firstPart) return this.first
    this.others ??= new Map()
    let branch = this.others.get(part)
    if (!branch) {
      branch = new Branch()
      this.others.set(part, branch)
    }
    return branch
  }
}

/** As `groupBy`, for a key of several parts, which `branchOf` follows from the root. */
export function groupByParts<Item>(
  items: Iterable<Item>,
  branchOf: (root: Branch<Item[]>, item: Item) => Branch<Item[]>,
): Item[][] {
  const root = new Branch<Item[]>()
  const groups: Item[][] = []
  for (const item of items) {
    const branch = branchOf(root, item)
    if (branch.value) branch.value.push(item)
    else {
      branch.value = [item]
      groups.push(branch.value)
    }
  }
  return groups
}
