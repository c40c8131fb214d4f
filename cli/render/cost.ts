import type { Cost } from '../../evaluation/figures.js'
import { decimal } from '../../io/number-text.js'

export function describeCost({ secondsPerCase, tokensPerCase }: Cost): string {
  return `${decimal(secondsPerCase)} s and ${Math.round(tokensPerCase ?? 0).toLocaleString('en')} tokens a case`
}
