import { z } from 'zod'
import type { Agent } from '../../schemas/model.js'

/** The chat template's own marks round two messages and a reply. */
const TEMPLATE_TOKENS = 16
const MAX_SPELT_CHOICES = 12
const PIECES = /[A-Za-z]{1,5}|[^ ]/gu

export interface ToolSpec {
  name: string
  description: string
  input: z.ZodType
}

export interface ModelRequest<Reply> {
  agent: Agent
  system: string
  user: string
  /** An object whose fields are all required, as strict servers demand; or `ToolCalls`, with `tools`. */
  reply: z.ZodType<Reply>
  tools?: readonly ToolSpec[]
  /** For the reply, without the model's thinking. */
  maxTokens: number
  /** The most that the prompt, the thinking and the reply may cost together. Thinking gets what the others leave. */
  totalTokens?: number
}

/** The reply to a request with tools, whether the server has tool calling or the model writes JSON. */
export const ToolCalls = z.object({
  calls: z.array(z.object({ tool: z.string(), arguments: z.record(z.string(), z.unknown()).default({}) })).min(1),
})
export type ToolCalls = z.infer<typeof ToolCalls>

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

export function jsonSchemaOf(type: z.ZodType, io: 'input' | 'output' = 'output'): JsonSchema {
  const { $schema: _, ...schema } = z.toJSONSchema(type, { io })
  return schema
}

/** The schema that a server is asked to hold the reply to. */
export function replySchemaOf({ reply, tools }: ModelRequest<unknown>): JsonSchema {
  if (!tools) return jsonSchemaOf(reply)
  const calls = tools.map(({ name, input }) => z.object({ tool: z.literal(name), arguments: input }))
  return jsonSchemaOf(z.object({ calls: z.array(z.union(calls)).min(1) }), 'input')
}

/** A fraction of the schema's length, and easier for a small model to follow. */
function shapeOf(schema: unknown): string {
  const { description, enum: choices, anyOf, oneOf, properties, required = [], items, type } = schema as JsonSchema
  if (choices && choices.length <= MAX_SPELT_CHOICES && !description) return `<one of ${choices.join(', ')}>`
  const alternatives = anyOf ?? oneOf
  if (alternatives) return alternatives.map(shapeOf).join(' or ')
  if (items) return `[${shapeOf(items)}]`
  if (!properties) return description ? `<${description}>` : String(type ?? 'any')
  const fields = Object.entries(properties).map(
    ([name, field]) => `"${name}"${required.includes(name) ? '' : '?'}:${shapeOf(field)}`,
  )
  return `{${fields.join(',')}}`
}

/**
 * Exactly what is sent. Some servers enforce a schema and never show it to the model, so the prompt has it too.
 * With `toolCalling`, the server is given the tools apart from the messages.
 */
export function messagesOf({ system, user, reply, tools }: ModelRequest<unknown>, toolCalling = false): Message[] {
  const listed = (toolCalling ? [] : (tools ?? [])).map(
    ({ name, description, input }) => `${name} ${shapeOf(jsonSchemaOf(input, 'input'))}: ${description}`,
  )
  const form = tools ? '{"calls":[{"tool":<name>,"arguments":{...}}]}' : shapeOf(jsonSchemaOf(reply))
  return [
    { role: 'system', content: listed.length > 0 ? [system, 'Tools:', ...listed].join('\n') : system },
    { role: 'user', content: tools && toolCalling ? user : `${user}\nReply with JSON only: ${form}` },
  ]
}

export function promptTokensOf(request: ModelRequest<unknown>): number {
  return messagesOf(request).reduce((sum, { content }) => sum + estimateTokens(content), TEMPLATE_TOKENS)
}
