import { createHash } from 'node:crypto'

/** A number from 0 to 1 that depends on the key alone. */
export function drawFor(key: string): number {
  return createHash('md5').update(key).digest().readUInt32BE() / 2 ** 32
}
