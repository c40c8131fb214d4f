const TAIL_SHARE = 0.03
/** One slow request is no tail. */
const MIN_TAIL_REQUESTS = 2
const MIN_REQUESTS = 8

/** How many of the slowest requests make up the tail. NaN if there are too few to have one. */
export const tailRank = (requests: number): number =>
  requests < MIN_REQUESTS ? Number.NaN : Math.max(MIN_TAIL_REQUESTS, TAIL_SHARE * requests)
