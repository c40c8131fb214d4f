import { aligned, decimal } from '../../io/number-text.js'
import { counted, plain } from '../../io/terminal.js'
import type { Adapter, Figures } from '../../schemas/training.js'

const row = (name: string, { reward, accuracy, reasoning, rankedAccuracy }: Figures): string[] => [
  name,
  ...[reward, accuracy, reasoning, rankedAccuracy].map((figure) => decimal(figure)),
]

/** What the gate saw, and what it decided. */
export function renderTrained({ name, rival, before, after, incidents, status, reason }: Adapter): string {
  const heading = [counted(incidents.heldOut, 'held-out incident'), 'reward', 'accuracy', 'reasoning', 'as ranked']
  return [...aligned([heading, row(rival, before), row(name, after)]), plain(`${name} is ${status}: ${reason}.`)].join(
    '\n',
  )
}

export function renderAdapters(adapters: Adapter[], isInUse: (adapter: Adapter) => boolean): string {
  const rows = adapters.map((adapter) => {
    const { name, status, trainedAt, base, before, after } = adapter
    const change = (figure: keyof Figures): string => `${decimal(before[figure])} to ${decimal(after[figure])}`
    return [
      name,
      isInUse(adapter) ? 'in use' : status,
      trainedAt.slice(0, 10),
      base,
      change('reward'),
      change('accuracy'),
    ]
  })
  return aligned([['adapter', 'status', 'trained', 'base', 'reward', 'accuracy'], ...rows], 4).join('\n')
}
