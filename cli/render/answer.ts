import { IN_ITS_WORDS } from '../../activities/agents/wording.js'
import { counted } from '../../io/terminal.js'
import { blamed } from '../../schemas/diagnosis.js'
import { RULES, tokensOf } from '../../schemas/model.js'
import type { Answer } from '../../schemas/question.js'
import { labelledRows, type Terminal } from './diagnosis.js'

export function renderAnswer(
  { reasoner, text, evidence, lookups, degraded, usage }: Answer,
  terminal: Terminal,
): string {
  const facts = evidence.map((fact) => `${fact.id} ${blamed(fact)}, ${fact.since.slice(11, 19)} UTC: ${fact.text}`)
  const byModel = reasoner !== RULES
  const sections = {
    Answer: [byModel ? `${IN_ITS_WORDS}: "${text}"` : text],
    Evidence: facts.length === 0 && byModel ? ['It cites none.'] : facts,
    'Looked up': lookups,
    Degraded: degraded,
    Model: usage
      ? [`${usage.model || 'no reply'}, ${counted(tokensOf(usage), 'token')}`]
      : ['None is named. With one, the answer is in words.'],
  }
  return labelledRows(sections, terminal).join('\n')
}
