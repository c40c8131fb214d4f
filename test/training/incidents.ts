import { mkdtempSync, rmSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { onTestFinished } from 'vitest'
import { Config } from '../../schemas/config/config.js'
import type { SolvedIncident } from '../../schemas/training.js'
import { diagnosis, fact, minute } from '../workflows/scenario.js'

export const config = Config.parse({ model: { promptTokens: 600, replyTokens: 130 } })

/** The cart burns CPU from 10:30, the front waits for it, and the ads are slow for no reason. */
export function solved(id = 'one', truth: Partial<SolvedIncident['truth']> = {}): SolvedIncident {
  const facts = [
    fact('cart', 'cpu', { text: 'cpu rose from 12% to 95%' }),
    fact('cart', 'latency'),
    fact('front', 'latency'),
    fact('ads', 'latency', { strength: 0.4 }),
  ]
  const cause = { component: 'cart', service: 'cart', family: 'cpu', type: 'cpu saturation', confidence: 0.9 } as const
  return {
    id,
    diagnosis: diagnosis({
      evidence: facts.map((one, index) => ({ ...one, id: `e${index + 1}` })),
      causes: [{ ...cause, evidence: ['e1', 'e2'] }],
      calls: [{ caller: 'front', callee: 'cart' }],
    }),
    truth: { component: 'cart', family: 'cpu', startedAtMs: minute(30), ...truth },
  }
}

export const many = (count: number): SolvedIncident[] =>
  Array.from({ length: count }, (_, n) => solved(`incident ${n}`))

export function scratchFolder(): string {
  const folder = mkdtempSync(join(tmpdir(), 'faultline-training-'))
  onTestFinished(() => rmSync(folder, { recursive: true, force: true }))
  return folder
}
