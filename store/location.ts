import { EnvironmentError, InputError } from '../schemas/errors.js'

/** The database cannot be reached or written for now. The same call may succeed later. */
export class StoreUnavailable extends EnvironmentError {}

const SCHEME = /^\s*([a-z][\w+.:-]+):\/\//i

const HOSTS = /^([^/]*\/\/(?:[^/?#]*@)?)([^/?#]*)(.*)$/s

/** libpq lets a URL name several hosts, with commas between them. Gives one URL for each. */
export function urlsOfHosts(location: string): string[] {
  const [, before, hosts = '', after] = HOSTS.exec(location) ?? []
  return hosts.split(',').map((host) => `${before}${host}${after}`)
}

/** A socket's URL has no host, as in postgres://me@/db?host=/run/postgresql, which `URL` refuses after a user. */
function parsed(url: string): URL | undefined {
  const withHost = url.replace(HOSTS, (whole, before, host, after) => (host ? whole : `${before}localhost${after}`))
  return URL.canParse(withHost) ? new URL(withHost) : undefined
}

/** False for a file. Any other URL is refused unseen: taken as a path, its password would become a folder's name. */
export function isPostgres(location: string): boolean {
  const scheme = SCHEME.exec(location)?.[1]
  if (scheme === undefined) return false
  if (!/^postgres(ql)?$/.test(scheme)) {
    throw new InputError(`a store is a file or a postgres:// URL, and not ${scheme}://`)
  }
  // An unescaped "/", "?" or "#" in a password can leave a valid URL, with the rest of the password further on.
  const isMalformed = (url: URL | undefined): boolean =>
    !url || Boolean(url.hash) || url.pathname.includes('@') || (!url.username && /^[^=]*@/.test(url.search))
  if (urlsOfHosts(location).map(parsed).some(isMalformed)) {
    throw new InputError(
      "the store's URL is not of the form postgres://user:password@host:port/database; " +
        'percent-encode any @ : / ? # or % in the password',
    )
  }
  return true
}

/** For messages: a URL loses its password, and its parameters, which may hold one. */
export function describeLocation(location: string): string {
  if (!isPostgres(location)) return location
  const { username = '', pathname = '' } = parsed(urlsOfHosts(location)[0] ?? '') ?? {}
  const host = HOSTS.exec(location)?.[2]
  return `postgres://${username && `${username}@`}${host}${pathname}`
}
