import { setTimeout as sleep } from 'node:timers/promises'
import type { ServiceName } from '../names.js'
import { integerBetween, type Random } from '../random.js'
import { log } from './log.js'
import type { Routes } from './server.js'

type Call = (service: ServiceName, method: string, path: string) => Promise<string>

const MAX_CART_ITEMS = 9

/** What each service does. The addresses and tokens in the logs are made up, to give redaction some work. */
export function shopRoutes(call: Call, random: Random): Record<ServiceName, Routes> {
  const work = (typicalMs: number): Promise<void> => sleep(typicalMs * (0.6 + 0.8 * random()))
  const itemsByCustomer = new Map<string | null, number>()

  const page =
    (service: ServiceName, method: string, path: string): Routes[string] =>
    async (query) => {
      const body = await call(service, method, `${path}?${query}`)
      await work(6)
      log('INFO', `Rendered ${path} for customer ${query.get('customer')}`)
      return body
    }

  return {
    storefront: {
      'GET /product': page('catalog', 'GET', '/product'),
      'POST /cart': page('cart', 'POST', '/items'),
      'POST /checkout': page('checkout', 'POST', '/orders'),
    },
    catalog: {
      'GET /product': async (query) => {
        const cents = await call('prices', 'GET', `/price?product=${query.get('product')}`)
        await work(8)
        log('INFO', `Priced product ${query.get('product')} at ${cents} cents`)
        return cents
      },
    },
    cart: {
      'POST /items': async (query) => {
        const customer = query.get('customer')
        const items = Math.min((itemsByCustomer.get(customer) ?? 0) + 1, MAX_CART_ITEMS)
        itemsByCustomer.set(customer, items)
        await work(10)
        log('INFO', `Added product ${query.get('product')} to the cart of customer ${customer}`)
        return String(items)
      },
      'DELETE /items': async (query) => {
        const items = itemsByCustomer.get(query.get('customer')) ?? 0
        itemsByCustomer.delete(query.get('customer'))
        await work(8)
        return String(items)
      },
    },
    checkout: {
      'POST /orders': async (query) => {
        const customer = query.get('customer')
        const order = integerBetween(random, 10_000, 99_999)
        await call('payments', 'POST', `/charges?order=${order}`)
        await call('cart', 'DELETE', `/items?customer=${customer}`)
        await work(10)
        log('INFO', `Order ${order} confirmed, receipt sent to customer${customer}@example.com`)
        return String(order)
      },
    },
    payments: {
      'POST /charges': async (query) => {
        await work(25)
        if (random() < 0.03) log('WARN', 'Card issuer asked for a second attempt')
        log(
          'INFO',
          `Charged order ${query.get('order')} with token=tok_example_${integerBetween(random, 1e7, 1e8 - 1)}`,
        )
        return 'paid'
      },
    },
    prices: {
      'GET /price': async (query) => {
        await work(12)
        return String(499 + 150 * Number(query.get('product')))
      },
    },
  }
}
