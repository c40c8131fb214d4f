// Which names of fields, variables and labels hold a secret. These are sources of regular expressions.

/** A name that ends in one of these holds a secret. To be matched in any case. */
export const SECRET_WORD =
  'pass(?:word|wd|phrase)|pwd|secret|token|(?:api|access|private|secret|account|signing|encryption|license)[_-]?key|credentials?|authorization|cookie|signature|session[_-]?id|(?<![a-z])(?:pass|auth|sig|cvv|cvc|ssn)'

/** Each word in lower case, capitalized and in upper case, for patterns that need case to find the edges of words. */
function cased(words: string): string {
  const forms = words
    .split(' ')
    .flatMap((word) => [word, word.charAt(0).toUpperCase() + word.slice(1), word.toUpperCase()])
  return `(?:${forms.join('|')})`
}

/** Keys that identify data and unlock nothing. */
const LOOKUP_KEY = cased(
  'cache partition routing primary foreign unique sort hash range row shard object s3 group idempotency lock message record redis dedup label topology config map missing duplicate public host',
)
/** A name that ends in one of these is about a secret, and does not hold it. */
const ABOUT_SECRET = cased(
  'count total length len size ttl age expiry expires expired expiration at ms seconds type kind name names id file path dir url uri endpoint host port error errors failures status state enabled required valid policy version service bucket limit usage remaining ref source issuer',
)

const KEY = `(?:(?<=[A-Za-z0-9][_.-])${cased('key')}|(?<=[a-z0-9])Key)(?<!${LOOKUP_KEY}[_.-]?...)`
const SUFFIX = String.raw`(?:[_.\d-]|(?<=[a-z])[A-Z])[\w.-]{0,40}(?<![_.-]${ABOUT_SECRET}|[a-z](?=[A-Z])${ABOUT_SECRET})`

/** The end of a name such as stripe_key, DB_PASSWORD_PROD or tokenValue. Case matters. */
export const COMPOUND_SECRET_NAME = `(?:${KEY}|${cased('password passwd passphrase secret token credentials apikey')})(?:${SUFFIX})?`

const SECRET_NAMES = [new RegExp(`(?:${SECRET_WORD})$`, 'i'), new RegExp(`${COMPOUND_SECRET_NAME}$`)]

export const isSecretName = (name: string): boolean => SECRET_NAMES.some((pattern) => pattern.test(name))
