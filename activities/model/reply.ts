import { z } from 'zod'

const MAX_PROBLEM_CHARACTERS = 200

const count = z.int().positive().optional().catch(undefined)
const Choice = z.object({
  message: z.object({
    content: z.string().nullish(),
    refusal: z.string().nullish(),
    tool_calls: z.array(z.object({ function: z.object({ name: z.string(), arguments: z.unknown() }) })).nullish(),
  }),
  finish_reason: z.unknown(),
})
export const Completion = z.object({
  choices: z.array(Choice),
  usage: z.object({ prompt_tokens: count, completion_tokens: count, total_tokens: count }).nullish(),
})
export type Completion = z.infer<typeof Completion>

export type ParsedReply<Reply> = { reply: Reply; problem?: undefined } | { reply?: undefined; problem: string }

/** A server that does not enforce the schema may put reasoning before the JSON, or a code fence around it. */
function findJson(content: string): unknown {
  const said = content.slice(Math.max(0, content.lastIndexOf('</think>')))
  try {
    return JSON.parse(said.slice(said.indexOf('{'), said.lastIndexOf('}') + 1))
  } catch {
    return undefined
  }
}

const withoutThinking = (content: string): string => content.replace(/<think>.*?(<\/think>|$)/s, '').trim()

/** Whether the model wrote words and called no tool. One that was cut off while it thought might still have. */
export function isProse({ choices: [choice] }: Completion): boolean {
  if (!choice || choice.message.tool_calls?.length) return false
  return choice.finish_reason === 'stop' || withoutThinking(choice.message.content ?? '') !== ''
}

export function describeIssue({ issues: [issue] }: z.ZodError): string {
  return `${issue?.path.join('.')}: ${issue?.message}`.slice(0, MAX_PROBLEM_CHARACTERS)
}

export function readReply<Reply>(content: string, truncated: boolean, schema: z.ZodType<Reply>): ParsedReply<Reply> {
  const json = findJson(content)
  const result = schema.safeParse(json)
  if (result.success) return { reply: result.data }
  if (truncated && !withoutThinking(content))
    return { problem: 'it was still thinking at its token limit; see model.thinkingTokens and model.reasoningEffort' }
  if (truncated) return { problem: 'the reply was cut off at its token limit' }
  if (json === undefined) return { problem: 'the reply is not JSON' }
  return { problem: `the reply has the wrong form: ${describeIssue(result.error)}` }
}

/** What the model wrote. Its tool calls come as the JSON that a model without tool calling would write. */
export function contentOf({ choices: [choice] }: Completion): string {
  const calls = choice?.message.tool_calls?.map(({ function: { name, arguments: given } }) => ({
    tool: name,
    arguments: typeof given === 'string' ? findJson(given) : given,
  }))
  return calls?.length ? JSON.stringify({ calls }) : (choice?.message.content ?? '')
}

export function readCompletion<Reply>(completion: Completion, schema: z.ZodType<Reply>): ParsedReply<Reply> {
  const [choice] = completion.choices
  if (choice?.message.refusal || choice?.finish_reason === 'content_filter')
    return { problem: 'the model declined to answer' }
  return readReply(contentOf(completion), choice?.finish_reason === 'length', schema)
}
