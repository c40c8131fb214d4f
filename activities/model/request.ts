import { z } from 'zod'
import type { Agent } from '../../schemas/model.js'

/** The chat template's own marks round two messages and a reply. */
const TEMPLATE_TOKENS = 16
const MAX_SPELT_CHOICES = 12
const PIECES = /[A-Za-z]{1,5}|[^ ]/gu

export interface ModelRequest<Reply> {
  agent: Agent
  system: string
  user: string
  /** An object whose fields are all required, as strict servers demand. */
  reply: z.ZodType<Reply>
  maxTokens: number
}

export interface Message {
  role: 'system' | 'user'
  content: string
}

type JsonSchema = z.core.JSONSchema.JSONSchema

/** Close for a tokenizer that gives a token to each digit and to each byte of a rare letter, and high for the others. */
export function estimateTokens(text: string): number {
  const pieces = text.match(PIECES) ?? []
  return pieces.reduce((sum, piece) => sum + (piece < '\x80' ? 1 : Buffer.byteLength(piece)), 0)
}

export function jsonSchemaOf(reply: z.ZodType): JsonSchema {
  const { $schema: _, ...schema } = z.toJSONSchema(reply)
  return schema
}

/** A fraction of the schema's length, and easier for a small model to follow. */
function shapeOf(schema: unknown): string {
  const { description, enum: choices, const: only, anyOf, oneOf, properties, items, type } = schema as JsonSchema
  if (description && type === 'string') return `<${description}>`
  if (only !== undefined) return JSON.stringify(only)
  if (choices && choices.length <= MAX_SPELT_CHOICES) return `<one of ${choices.join(', ')}>`
  const alternatives = anyOf ?? oneOf
  if (alternatives) return alternatives.map(shapeOf).join(' or ')
  if (items) return `[${shapeOf(items)}]`
  if (!properties) return String(type ?? 'any')
  const fields = Object.entries(properties).map(([name, field]) => `"${name}":${shapeOf(field)}`)
  return `{${fields.join(',')}}`
}

/** Exactly what is sent. Some servers enforce a schema and never show it to the model, so the prompt ends with it. */
export function messagesOf({ system, user, reply }: ModelRequest<unknown>): Message[] {
  return [
    { role: 'system', content: system },
    { role: 'user', content: `${user}\nReply with JSON only: ${shapeOf(jsonSchemaOf(reply))}` },
  ]
}

export function promptTokensOf(request: ModelRequest<unknown>): number {
  return messagesOf(request).reduce((sum, { content }) => sum + estimateTokens(content), TEMPLATE_TOKENS)
}
