import { entry, sumOf } from '../../analysis/collections.js'

/** What one sender holds of one signal. */
export interface Account {
  used: number
  /** It is at or over its share, as last worked out. */
  isCut: boolean
}

interface Group extends Account {
  members: Map<string, Group>
}

const CROWD = 200
const REFUSED: Account = { used: 0, isCut: true }

const emptyGroup = (): Group => ({ used: 0, members: new Map(), isCut: false })

/** The largest amount that each can keep if they must fit the budget; Infinity if they are all under it together. */
function waterLevel(amounts: number[], budget: number): number {
  let left = budget
  for (const [at, amount] of amounts.sort((a, b) => a - b).entries()) {
    const level = left / (amounts.length - at)
    if (amount >= level) return level
    left -= amount
  }
  return Number.POSITIVE_INFINITY
}

function total(group: Group): number {
  if (group.members.size > 0) group.used = sumOf(group.members.values(), total)
  return group.used
}

function cut(group: Group, budget: number): void {
  group.isCut = group.used >= budget
  const level = waterLevel(
    [...group.members.values()].map(({ used }) => used),
    budget,
  )
  for (const member of group.members.values()) cut(member, level)
}

/** Removes the empty groups, and gives how many are left. */
function prune({ members }: Group): number {
  for (const [name, { used }] of members) if (used === 0) members.delete(name)
  return members.size + sumOf(members.values(), prune)
}

/**
 * Shares a limit among environments, then each one's share among its signals, and that among their senders. Once the
 * limit is reached only the largest are refused. The others go on, which may take the total to twice the limit.
 */
export class FairShares {
  private readonly all = emptyGroup()
  private used = 0
  private groups = 0
  private askedSinceSharing = Number.POSITIVE_INFINITY

  constructor(private readonly limit: number) {}

  /** Nothing more may be held, whoever asks. */
  get isFull(): boolean {
    return this.used >= 2 * this.limit
  }

  /** It lasts until a `forgetEmpty` finds it empty. */
  accountOf(environment: string, signal: string, sender: string): Account {
    let group = this.all
    for (const name of [environment, signal, sender]) {
      const isNew = !group.members.has(name)
      // Each newcomer is under its share, so a flood of new names would otherwise never be cut.
      if (isNew && this.used >= this.limit && group.isCut && group.members.size >= CROWD) return REFUSED
      if (isNew) this.groups++
      group = entry(group.members, name, emptyGroup)
    }
    return group
  }

  admits(account: Account): boolean {
    if (this.used < this.limit) {
      this.askedSinceSharing = Number.POSITIVE_INFINITY
      return true
    }
    // Sharing takes time in proportion to the accounts, so it is done once in that many records.
    if (++this.askedSinceSharing >= this.groups) {
      total(this.all)
      cut(this.all, this.limit)
      this.askedSinceSharing = 0
    }
    return !account.isCut && !this.isFull
  }

  /** A negative amount gives it back. */
  charge(account: Account, amount: number): void {
    account.used += amount
    this.used += amount
  }

  forgetEmpty(): void {
    total(this.all)
    this.groups = prune(this.all)
  }
}
