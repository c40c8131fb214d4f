import { unescape as decode } from 'node:querystring'
import type { z } from 'zod'
import { lasting } from '../io/time-text.js'
import type { Sources } from '../schemas/config/sources.js'
import { EnvironmentError, InputError, rootCause } from '../schemas/errors.js'

const MAX_ANSWER_BYTES = 64 << 20
const MAX_REASON_CHARACTERS = 300

export type Query = Record<string, string | number>

/** Its message names the server and the cause, and holds no secret. */
export class SourceError extends EnvironmentError {
  constructor(
    message: string,
    readonly status?: number,
  ) {
    super(message)
  }

  /** Whether the server refused only this query, as too large or not supported, and may answer others. */
  get isOfQuery(): boolean {
    return [400, 413, 422].includes(this.status ?? 0)
  }
}

export interface ServerOptions {
  /** Removes secrets from what the server says of an error. */
  scrub(text: string): string
  signal?: AbortSignal
}

/** Undefined if it is over the limit. */
async function readBody({ body }: Response): Promise<string | undefined> {
  const chunks: Uint8Array[] = []
  let bytes = 0
  for await (const chunk of body ?? []) {
    bytes += chunk.length
    if (bytes > MAX_ANSWER_BYTES) return undefined
    chunks.push(chunk)
  }
  return Buffer.concat(chunks).toString()
}

function parseJson(text: string): unknown {
  try {
    return JSON.parse(text)
  } catch {
    return undefined
  }
}

/** A server's JSON API. Only GET is sent, and only to the configured address: a redirect is not followed. */
export class JsonServer {
  /** As in "Loki at http://loki:3100". */
  readonly title: string
  private readonly base: string
  private readonly headers: Record<string, string>
  private readonly token: string

  constructor(
    private readonly product: string,
    private readonly settings: Sources['jaeger'],
    private readonly options: ServerOptions,
  ) {
    const { url = '', tokenEnv, username, tenant, headers } = settings
    const address = new URL(url)
    // People paste the address of the API, or of the page that they were on.
    this.base = address.origin + address.pathname.replace(/(\/(loki\/)?api(\/v1)?|\/graph|\/query|\/search)?\/*$/, '')
    this.title = `${product} at ${this.base}`
    this.token = process.env[tokenEnv]?.trim() || decode(address.password)
    const user = username ?? decode(address.username)
    if (!user && /[^!-~]/.test(this.token)) throw new InputError(`${tokenEnv} must be ASCII, with no spaces`)
    const basic = user && `Basic ${Buffer.from(`${user}:${this.token}`).toString('base64')}`
    const authorization = basic || (this.token && `Bearer ${this.token}`)
    this.headers = {
      accept: 'application/json',
      ...(authorization && { authorization }),
      ...(tenant && { 'x-scope-orgid': tenant }),
      ...headers,
    }
  }

  async get<Answer>(path: string, query: Query, schema: z.ZodType<Answer>): Promise<Answer> {
    const search = new URLSearchParams(Object.entries(query).map(([key, value]): [string, string] => [key, `${value}`]))
    const timeout = AbortSignal.timeout(this.settings.timeout)
    const signal = AbortSignal.any([timeout, ...(this.options.signal ? [this.options.signal] : [])])
    const { status, text } = await fetch(`${this.base}${path}?${search}`, {
      headers: this.headers,
      redirect: 'manual',
      signal,
    })
      .then(async (response) => ({ status: response.status, text: await readBody(response) }))
      .catch((error: unknown) => {
        if (timeout.aborted) throw this.failure(`gave no answer in ${lasting(this.settings.timeout)}`)
        const { code, message } = rootCause(error) as NodeJS.ErrnoException
        throw this.failure(`could not be reached (${code ?? message})`)
      })
    if (text === undefined) throw this.failure(`answered with more than ${MAX_ANSWER_BYTES >> 20} MB`, 413)
    if (status !== 200) throw this.failure(`answered ${status}${this.explain(status, text)}`, status)
    const { data, success } = schema.safeParse(parseJson(text))
    if (!success) throw this.failure(`did not answer as ${this.product} does; check the address`)
    return data
  }

  private failure(cause: string, status?: number): SourceError {
    return new SourceError(`${this.title} ${cause}`, status)
  }

  private explain(status: number, text: string): string {
    if (status < 400) return ', a redirect, which is not followed; give the address that it leads to'
    const json = parseJson(text) as { error?: unknown; errors?: { msg?: unknown }[] } | undefined
    const said = text.trimStart().startsWith('<') ? '' : String(json?.error ?? json?.errors?.[0]?.msg ?? text)
    const hidden = this.token ? said.replaceAll(this.token, '<secret>') : said
    const reason = this.options.scrub(hidden).replace(/\s+/g, ' ').trim().slice(0, MAX_REASON_CHARACTERS)
    const hint = `; set ${this.settings.tokenEnv}, or sources.${this.product.toLowerCase()}.tenant`
    return `${reason && `: ${reason}`}${status === 401 || status === 403 ? hint : ''}`
  }
}
