import { EnvironmentError, InputError } from '../schemas/errors.js'

/** The database cannot be reached for now. The same call may succeed later. */
export class StoreUnavailable extends EnvironmentError {}

const SCHEME = /^\s*([a-z][\w+.:-]+):\/\//i

/** False for a file. Any other URL is refused unseen: taken as a path, its password would become a folder's name. */
export function isPostgres(location: string): boolean {
  const scheme = SCHEME.exec(location)?.[1]
  if (scheme === undefined) return false
  if (!/^postgres(ql)?$/.test(scheme)) {
    throw new InputError(`a store is a file or a postgres:// URL, and not ${scheme}://`)
  }
  // An unescaped "/", "?" or "#" in a password can leave a valid URL, with the rest of the password further on.
  const url = URL.canParse(location) ? new URL(location) : undefined
  if (!url || url.hash || url.pathname.includes('@') || (!url.username && /^[^=]*@/.test(url.search))) {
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
  const { username, host, pathname } = new URL(location)
  return `postgres://${username && `${username}@`}${host}${pathname}`
}
