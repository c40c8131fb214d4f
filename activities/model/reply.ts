import type { z } from 'zod'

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

export function readReply<Reply>(content: string, truncated: boolean, schema: z.ZodType<Reply>): ParsedReply<Reply> {
  const json = findJson(content)
  const result = schema.safeParse(json)
  if (result.success) return { reply: result.data }
  if (truncated) return { problem: 'the reply was cut off at its token limit' }
  if (json === undefined) return { problem: 'the reply is not JSON' }
  const [issue] = result.error.issues
  return { problem: `the reply has the wrong form: ${issue?.path.join('.')}: ${issue?.message}`.slice(0, 200) }
}
