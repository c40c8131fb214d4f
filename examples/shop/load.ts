import { request } from './loopback.js'
import { integerBetween, type Random, seededRandom } from './random.js'

function nextVisit(random: Random): { method: string; path: string } {
  const query = `customer=${integerBetween(random, 100, 139)}&product=${integerBetween(random, 1, 20)}`
  const choice = random()
  if (choice < 0.5) return { method: 'GET', path: `/product?${query}` }
  return { method: 'POST', path: choice < 0.72 ? `/cart?${query}` : `/checkout?${query}` }
}

/** Sends visits to the storefront. The function that it returns stops them and waits for those under way. */
export function startLoad(port: number, requestsPerSecond: number, seed: number): () => Promise<void> {
  const random = seededRandom(`${seed}/load`)
  const underWay = new Set<Promise<unknown>>()
  let timer = setTimeout(visit)

  // Visitors do not wait for one another, so a slow shop gets as much traffic as a healthy one.
  function visit(): void {
    const { method, path } = nextVisit(random)
    const reply: Promise<unknown> = Promise.allSettled([request(port, method, path)]).then(() => underWay.delete(reply))
    underWay.add(reply)
    timer = setTimeout(visit, ((0.5 + random()) * 1000) / requestsPerSecond)
  }

  return async () => {
    clearTimeout(timer)
    await Promise.all(underWay)
  }
}
