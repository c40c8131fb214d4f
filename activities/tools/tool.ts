import { z } from 'zod'
import type { Scope } from '../../schemas/case-file.js'
import type { Config } from '../../schemas/config/config.js'
import type { Evidence } from '../../schemas/diagnosis.js'
import type { WindowSummary } from '../../schemas/summary.js'
import type { Store } from '../../store/store.js'
import type { Source, SourceQuery } from './sources.js'
import type { View } from './view.js'

/** No result holds more facts than this, so a tool need not word more. */
export const MAX_FACTS = 60

export interface ToolDependencies {
  store: Store
  config: Config
  sources?: readonly Source[]
  /** Offline: the last windows of the range being explained, which were cut at its end and are not in the store. */
  unclosed?(): readonly WindowSummary[]
}

/** What one call may read. */
export interface ToolContext extends Pick<ToolDependencies, 'store' | 'config'> {
  scope: Scope
  view(): Promise<View>
  /** A query to the sources about the scope. They may know a service that the store does not. */
  queryAbout(service?: string, text?: string): Promise<SourceQuery>
  /** The answer of each source of this environment that has one. A source that fails is named in `degraded`. */
  fromSources<Answer>(ask: (source: Source) => Promise<Answer> | undefined): Promise<Answer[]>
}

export type Fact = Omit<Evidence, 'id' | 'query'>

export interface Answer {
  /** Lines that give context, and cannot be cited. */
  notes?: string[]
  /** The most telling first. */
  facts?: Fact[]
  /** How many more facts there were. */
  more?: number
}

export interface Tool<Parameters extends z.ZodObject = z.ZodObject> {
  name: string
  description: string
  parameters: Parameters
  /** Throws an InputError for arguments that name nothing known. */
  run(args: z.output<Parameters>, context: ToolContext): Promise<Answer>
}

export const defineTool = <Parameters extends z.ZodObject>(tool: Tool<Parameters>): Tool => tool

export const Name = z.string().trim().min(1).max(300)
export const Service = Name.describe('a service, database, pod or node')
export const Words = z.string().max(300)
const Time = z.union([z.string().max(40), z.number()])

/** A tool that takes these is given them as its context's scope. */
export const RANGE = { from: Time.optional().describe('ISO 8601'), to: Time.optional().describe('ISO 8601') }

export const wordsOf = (text = ''): string[] => text.toLowerCase().split(/\s+/).filter(Boolean)

export function hasWords(text: string, words: readonly string[]): boolean {
  const lower = words.length > 0 ? text.toLowerCase() : ''
  return words.every((word) => lower.includes(word))
}

export function listed(names: readonly string[], most = 3): string {
  const more = names.length > most ? ` and ${names.length - most} more` : ''
  return names.slice(0, most).join(', ') + more
}

/** The first facts that a result can hold, made only for those items. */
export function firstFacts<Item>(items: readonly Item[], factOf: (item: Item) => Fact | Fact[]): Answer {
  return { facts: items.slice(0, MAX_FACTS).flatMap(factOf), more: Math.max(0, items.length - MAX_FACTS) }
}
