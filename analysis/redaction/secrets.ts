import { isIPv6 } from 'node:net'
import { entry } from '../collections.js'
import { COMPOUND_SECRET_NAME, isSecretName, SECRET_WORD } from './secret-names.js'

// Every pattern starts at a literal or a word's edge and has bounded or unambiguous repeats, so that it runs in linear time.

export const PLACEHOLDER = '<(?:secret|email|card|iban|phone|ip|redacted)>'

export interface Rule {
  /** A cheap test that most text fails, which spares it the pattern. It has no negated class and no back reference. */
  hint: RegExp
  pattern: RegExp
  replace(match: string, ...groups: string[]): string
}

function passesLuhn(digits: string): boolean {
  const doubled = (digit: number): number => (digit > 4 ? digit * 2 - 9 : digit * 2)
  return (
    [...digits].reverse().reduce((sum, digit, at) => sum + (at % 2 ? doubled(Number(digit)) : Number(digit)), 0) %
      10 ===
    0
  )
}

/** The countries whose IBANs have each length. */
const IBAN_COUNTRIES: Record<number, string> = {
  15: 'NO',
  16: 'BE',
  18: 'DK FI FK FO GL NL SD',
  19: 'MK SI',
  20: 'AT BA EE KZ LT LU MN XK',
  21: 'CH HR LI LV',
  22: 'BG BH CR DE GB GE IE ME RS VA',
  23: 'AE GI IL IQ OM SO TL',
  24: 'AD CZ ES MD PK RO SA SE SK TN VG',
  25: 'LY PT ST',
  26: 'IS TR',
  27: 'BI DJ FR GR IT MC MR SM',
  28: 'AL AZ BY CY DO GT HN HU LB NI PL SV',
  29: 'BR EG PS QA UA',
  30: 'JO KW MU YE',
  31: 'MT SC',
  32: 'LC',
  33: 'RU',
}
const IBAN = Object.entries(IBAN_COUNTRIES)
  .map(
    ([length, countries]) =>
      String.raw`(?:${countries.replaceAll(' ', '|')})\d\d(?:[ -]?[A-Z\d]){${Number(length) - 4}}`,
  )
  .join('|')

function passesIbanCheck(iban: string): boolean {
  const digits = (iban.slice(4) + iban.slice(0, 4)).replace(/[a-z]/gi, (letter) => String(Number.parseInt(letter, 36)))
  return BigInt(digits) % 97n === 1n
}

const QUOTED_VALUE = String.raw`\\"(?:[^\\]|\\[^"])*(?:\\")?|"(?:[^"\\]|\\.)*"?|'[^']*'?`
/** As in a list of a header's values, Python's b'…' and Rust's Some("…"). */
const WRAPPER = String.raw`(?:(?:\[|b|\w{1,20}\()(?=\\?["']))`
const BARE_VALUE = String.raw`(?:(?:Bearer|Basic|Digest|Token|ApiKey) )?[^\s"'&,;)\]}]+`
const VALUE = `(${QUOTED_VALUE}|${BARE_VALUE})`
const QUOTE = String.raw`(?:\\?["'])?`
const ASSIGN = String.raw`${QUOTE}\s{0,3}(?:=>|=|:)\s{0,3}`
/** The two halves of an entry such as {"name": "DB_PASSWORD", "value": "…"}, in JSON, YAML or a printed struct. */
const ENTRY_NAME = String.raw`\b(?:name|key)${ASSIGN}${QUOTE}([\w.-]{1,80})`
const ENTRY_GAP = String.raw`${QUOTE}[\s,;]{1,40}${QUOTE}`
const ENTRY_VALUE = String.raw`\bvalue${ASSIGN}(?:\{\s?${QUOTE}\w{1,20}${ASSIGN})?`
const MAX_ENCODINGS = 3

/** Keeps a value's quotes, so that JSON stays JSON. */
function hideValue(match: string, key: string, value: string): string {
  const quote = /^\\?["']/.exec(value)?.[0] ?? ''
  return new RegExp(`^(${PLACEHOLDER}|null|true|false|)$`).test(value.replaceAll(quote, ''))
    ? match
    : `${key}${quote}<secret>${quote}`
}

const anyHints = new WeakMap<readonly Rule[], RegExp>()

export function applyRules(text: string, rules: readonly Rule[]): string {
  const anyHint = entry(anyHints, rules, () => new RegExp(rules.map(({ hint }) => hint.source).join('|'), 'is'))
  if (!anyHint.test(text)) return text
  return rules.reduce(
    (rest, { hint, pattern, replace }) => (hint.test(rest) ? rest.replace(pattern, replace) : rest),
    text,
  )
}

/** The user and password of a URL, or of a connection string with no scheme, such as root:…@tcp(db) or app/…@//db:1521. */
export const ADDRESS_CREDENTIAL_RULES: Rule[] = [
  { hint: /:\/\//, pattern: /:\/\/(?:[^\s/:@"]{0,256}:[^\s/"]{1,256}|[\w-]{20,256})@/g, replace: () => '://<secret>@' },
  {
    hint: /@/,
    pattern:
      /(?<![\w.:/-])[\w.-]{1,64}(?::(?!\/\/)[^\s"]{1,128}@(?=tcp[46]?\(|unix\(|\/|(?!sha\d)[\w.-]{1,253}(?::\d{2,5}\b|\/))|\/[^\s"/]{1,128}@(?=\/\/))/g,
    replace: () => '<secret>@',
  },
]

const PLAIN_TEXT_RULES: Rule[] = [
  {
    hint: /PRIVATE KEY/,
    pattern: /-----BEGIN [A-Z ]{0,20}PRIVATE KEY[\s\S]*?(?:-----END [A-Z ]{0,30}-----|$)/g,
    replace: () => '<secret>',
  },
  ...ADDRESS_CREDENTIAL_RULES,
  {
    // Any scheme, followed by its credentials or its parameters. Two plain words are prose.
    hint: /authorization/i,
    pattern:
      /([Aa]uthorization|AUTHORIZATION)( ?[=:] ?\[?)(?![a-z]+ [a-z]+(?![\w=+/-]))[A-Za-z][\w-]{1,30} (?:(?:\w{1,40}=(?:\\?"[^"]*"|[^\s,"]+), ?)*\w{1,40}=\\?"[^"]*"|(?:[^\s,"]+, ?(?=\w{1,40}=))*[^\s,"'\]}]+)/g,
    replace: (_, name, separator) => `${name}${separator}<secret>`,
  },
  { hint: /cookie/i, pattern: /(cookie: ?)[^\s="]{1,100}=[^\r\n"]*/gi, replace: (_, key) => `${key}<secret>` },
  {
    hint: /pass|pwd|secret|token|key|credential|auth|cookie|sig|session|cv[vc]|ssn/i,
    pattern: new RegExp(
      String.raw`((?:${SECRET_WORD})\\?["']?[ \t]{0,3}(?:=>|=|:(?!:))[ \t]{0,3}${WRAPPER}?)${VALUE}`,
      'gi',
    ),
    replace: hideValue,
  },
  {
    // A bare colon counts only after snake_case or x-some-key: it also follows hosts, and names such as TokenExpiredError.
    hint: /(?:pass|secret|token|key|credential)[\w.-]{0,50}\\?["']? ?[=:]/i,
    pattern: new RegExp(
      String.raw`((?:${COMPOUND_SECRET_NAME}|(?<=[?&])key)(?:${QUOTE} ?=>?|\\?["'] ?:|(?<=_[A-Za-z\d]{1,40}|-[Kk]ey):(?!:))[ \t]{0,3}${WRAPPER}?)${VALUE}`,
      'g',
    ),
    replace: hideValue,
  },
  {
    hint: /value/i,
    pattern: new RegExp(`(${ENTRY_NAME}${ENTRY_GAP}${ENTRY_VALUE})${VALUE}`, 'gi'),
    replace: (match, start, name, value) => (isSecretName(name) ? hideValue(match, start, value) : match),
  },
  {
    hint: /value/i,
    pattern: new RegExp(String.raw`(?<=\{\s{0,40}${QUOTE})(${ENTRY_VALUE})${VALUE}(?=${ENTRY_GAP}${ENTRY_NAME})`, 'gi'),
    replace: (match, start, value, name) => (isSecretName(name) ? hideValue(match, start, value) : match),
  },
  {
    hint: /--[a-z]/i,
    pattern: new RegExp(String.raw`((?<![\w-])--[\w-]{0,30}(?:${SECRET_WORD}) )(?!-)${VALUE}`, 'gi'),
    replace: hideValue,
  },
  {
    hint: /<\//,
    pattern: new RegExp(String.raw`<([\w:-]{0,30}(?:${SECRET_WORD}))>[^<]+</\1>`, 'gi'),
    replace: (_, tag) => `<${tag}><secret></${tag}>`,
  },
  {
    hint: /bearer |basic |apikey /i,
    pattern: /\b(bearer|basic|apikey) ([\w.~+/-]{8,}=*)/gi,
    // "Basic information" is prose, and so is a dotted or hyphenated name.
    replace: (match, scheme, value) => {
      const credential = /basic/i.test(scheme)
        ? /^[ -~]*:[ -~]*$/.test(Buffer.from(value, 'base64').toString('latin1'))
        : !/^[A-Z]?[a-z]{1,15}\.?$/.test(value)
      return credential ? `${scheme} <secret>` : match
    },
  },
  {
    hint: /eyJ|A[KS]IA|AIza|gh[pousr]_|github_|glpat|xox|[sr]k[_-]|hooks\./,
    pattern:
      /(?<![\w-])(?:eyJ[\w-]{8,}\.[\w-]+(?:\.[\w-]*)?|A[KS]IA[A-Z0-9]{16}|AIza[\w-]{35}|(?:gh[pousr]_|github_pat_|glpat-|xox[a-z]-|sk-)[\w-]{20,}|[sr]k_(?:live|test)_\w{10,}|hooks\.slack\.com\/[\w/]+)/g,
    replace: () => '<secret>',
  },
  {
    hint: /@|%40/,
    pattern:
      /(?<![\p{L}\p{N}_.+-])[\p{L}\p{N}_.+-]{1,64}(?:@|%40)(?:[\p{L}\p{N}-]{1,63}\.){1,8}\p{L}{2,24}(?![\w-]|\.\w)/gu,
    replace: () => '<email>',
  },
  {
    hint: /\b[a-z]{2}\d\d[ -]?[a-z\d]{4}/i,
    pattern: new RegExp(String.raw`(?<![\w-])(?:${IBAN})(?![\w-])`, 'gi'),
    replace: (match) => (passesIbanCheck(match.replace(/[ -]/g, '')) ? '<iban>' : match),
  },
  {
    hint: /\d{4}[ -]?\d{4}/,
    pattern:
      /(?<![\w.-])(?:[3-6]\d{12,18}|2[2-7]\d{14}|[2-6]\d{3}([ -])(?:\d{4}\1\d{4}\1\d{4}|\d{6}\1\d{4,5}))(?![\w-]|\.\d)/g,
    replace: (match) => (passesLuhn(match.replace(/\D/g, '')) ? '<card>' : match),
  },
  {
    hint: /\+[1-9]|\d{3}[.-]\d{4}/,
    pattern:
      /(?<![\w.+-])(?:\+[1-9](?:[ -]?\(?\d\)?){8,14}|\(\d{3}\) ?\d{3}-\d{4}|\d{3}([.-])\d{3}\1\d{4})(?![\w-]|\.\d)/g,
    replace: () => '<phone>',
  },
  {
    hint: /phone|mobile/i,
    pattern: /((?:phone|mobile)(?:[_-]?(?:number|no))?\\?["']? ?[=:] ?\\?["']?)\+?\d[\d -]{5,16}\d/gi,
    replace: (_, key) => `${key}<phone>`,
  },
]

const percentDecode = (text: string): string => text.replace(/%[0-7][\da-f]/gi, decodeURIComponent)

/** A percent-encoded word that hides a secret is left decoded, apart from what would break the text around it. */
function scrubEncoded(word: string): string {
  let decoded = word
  for (let layer = 0; layer < MAX_ENCODINGS; layer++) decoded = percentDecode(decoded)
  const spaced = decoded.replace(/(bearer|basic|apikey)\+/gi, '$1 ')
  const clean = applyRules(spaced, PLAIN_TEXT_RULES)
  return clean === spaced ? word : clean.replace(/[\s"\\\p{Cc}]/gu, encodeURIComponent)
}

export const SECRET_RULES: Rule[] = [
  ...PLAIN_TEXT_RULES,
  { hint: /%[2-7]/, pattern: /(?<![^\s"\\])[^\s"\\%]*%[^\s"\\]*/g, replace: scrubEncoded },
]

/** For text only. In a label or a peer an address is a machine's name, which a diagnosis needs. */
export const ADDRESS_RULES: Rule[] = [
  {
    hint: /::|:\w{1,4}:\w{1,4}:\w{1,4}:/,
    pattern: /(?<![\w:.])[0-9a-f]{0,4}(?::[0-9a-f]{0,4}){2,7}(?:(?:\.\d{1,3}){3})?(?![\w:])/gi,
    replace: (match) => (/\d/.test(match) && isIPv6(match) ? '<ip>' : match),
  },
  {
    hint: /\.\d{1,3}\.\d/,
    pattern: /(?<![\w.])(?:(?:25[0-5]|2[0-4]\d|1?\d?\d)\.){3}(?:25[0-5]|2[0-4]\d|1?\d?\d)(?!\w|\.\d)/g,
    replace: () => '<ip>',
  },
]
