import { InputError } from '../../schemas/errors.js'

/** `prices` stands for somebody else's API: it exports nothing and is seen only in its caller's client spans. */
export const SERVICES = ['storefront', 'catalog', 'cart', 'checkout', 'payments', 'prices'] as const
export type ServiceName = (typeof SERVICES)[number]

export const FAULTS = ['cpu', 'slow', 'errors'] as const
export type FaultName = (typeof FAULTS)[number]

export type Ports = Record<ServiceName, number>

/** Returns `name` as one of `known`, or throws an error that lists them. */
export function oneOf<Name extends string>(known: readonly Name[], kind: string, name: string): Name {
  const found = known.find((candidate) => candidate === name)
  if (!found) throw new InputError(`unknown ${kind} ${JSON.stringify(name)}; choose from ${known.join(', ')}`)
  return found
}
