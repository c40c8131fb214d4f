import { createHash, timingSafeEqual } from 'node:crypto'
import { InputError } from '../schemas/errors.js'

const MIN_TOKEN_CHARACTERS = 16

/** `send` telemetry, changes and alerts; `read` pages, the API and metrics; `act`: give feedback and silence. */
export type Permission = 'send' | 'read' | 'act'

/** The environment variables that hold tokens, and what each token allows. */
export const TOKEN_VARIABLES: Record<string, Permission[]> = {
  FAULTLINE_TOKEN: ['send', 'read', 'act'],
  FAULTLINE_SEND_TOKEN: ['send'],
  FAULTLINE_READ_TOKEN: ['read'],
  FAULTLINE_ACT_TOKEN: ['read', 'act'],
}

export interface Token {
  digest: Buffer
  permissions: Permission[]
}

const digestOf = (text: string): Buffer => createHash('sha256').update(text).digest()

export function readTokens(variables: NodeJS.ProcessEnv): Token[] {
  return Object.entries(TOKEN_VARIABLES).flatMap(([variable, permissions]) => {
    const token = variables[variable]
    if (!token) return []
    if (token.length < MIN_TOKEN_CHARACTERS || /[^!-~]/.test(token)) {
      throw new InputError(`${variable} needs at least ${MIN_TOKEN_CHARACTERS} ASCII characters, and no spaces`)
    }
    return { digest: digestOf(token), permissions }
  })
}

/** A bearer token, or the password of basic authentication, which is how a browser asks for it. */
function presentedToken(authorization: string): string {
  const [, scheme, credentials = ''] = /^(bearer|basic) +(\S+)$/i.exec(authorization) ?? []
  if (scheme?.toLowerCase() !== 'basic') return credentials
  const pair = Buffer.from(credentials, 'base64').toString()
  return pair.slice(pair.indexOf(':') + 1)
}

/** What a request with this Authorization header may do. With no tokens set, that is everything. */
export function permissionsOf(tokens: readonly Token[], authorization = ''): Permission[] {
  if (tokens.length === 0) return ['send', 'read', 'act']
  const presented = digestOf(presentedToken(authorization))
  return tokens.flatMap(({ digest, permissions }) => (timingSafeEqual(digest, presented) ? permissions : []))
}
