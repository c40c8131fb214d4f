import { isIPv6 } from 'node:net'

// Every pattern starts at a literal or a word's edge and has bounded or unambiguous repeats, so that it runs in linear time.

export const PLACEHOLDER = '<(?:secret|email|card|phone|ip|redacted)>'
const SECRET_WORD =
  'pass(?:word|wd|phrase)|pwd|secret|token|(?:api|access|private|secret|account|signing|encryption|license)[_-]?key|credentials?|authorization|cookie|signature|session[_-]?id|(?<![a-z])(?:pass|auth|sig|cvv|cvc|ssn)'
export const SECRET_KEY = new RegExp(`(?:${SECRET_WORD})$`, 'i')

export interface Rule {
  /** A cheap test that most text fails, which spares it the pattern. */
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

const QUOTED_VALUE = String.raw`\\"(?:[^\\]|\\[^"])*(?:\\")?|"(?:[^"\\]|\\.)*"?|'[^']*'?`
/** As in a list of a header's values, Python's b'…' and Rust's Some("…"). */
const WRAPPER = String.raw`(?:(?:\[|b|\w{1,20}\()(?=\\?["']))`
const BARE_VALUE = String.raw`(?:(?:Bearer|Basic|Digest|Token) )?[^\s"'&,;)\]}]+`

/** Keeps a value's quotes, so that JSON stays JSON. */
function hideValue(match: string, key: string, value: string): string {
  const quote = /^\\?["']/.exec(value)?.[0] ?? ''
  return new RegExp(`^(${PLACEHOLDER}|null|true|false|)$`).test(value.replaceAll(quote, ''))
    ? match
    : `${key}${quote}<secret>${quote}`
}

export const SECRET_RULES: Rule[] = [
  {
    hint: /PRIVATE KEY/,
    pattern: /-----BEGIN [A-Z ]{0,20}PRIVATE KEY[\s\S]*?(?:-----END [A-Z ]{0,30}-----|$)/g,
    replace: () => '<secret>',
  },
  { hint: /:\/\//, pattern: /:\/\/[^\s/:@"]{0,256}:[^\s/"]{1,256}@/g, replace: () => '://<secret>@' },
  { hint: /cookie/i, pattern: /(cookie: ?)[^\s="]{1,100}=[^\r\n"]*/gi, replace: (_, key) => `${key}<secret>` },
  {
    hint: /pass|pwd|secret|token|key|credential|auth|cookie|sig|session|cv[vc]|ssn/i,
    pattern: new RegExp(
      String.raw`((?:${SECRET_WORD})\\?["']?[ \t]{0,3}(?:=>|=|:(?!:))[ \t]{0,3}${WRAPPER}?)(${QUOTED_VALUE}|${BARE_VALUE})`,
      'gi',
    ),
    replace: hideValue,
  },
  {
    hint: /--[a-z]/i,
    pattern: new RegExp(
      String.raw`((?<![\w-])--[\w-]{0,30}(?:${SECRET_WORD}) )(?!-)(${QUOTED_VALUE}|${BARE_VALUE})`,
      'gi',
    ),
    replace: hideValue,
  },
  {
    hint: /<\//,
    pattern: new RegExp(String.raw`<([\w:-]{0,30}(?:${SECRET_WORD}))>[^<]+</\1>`, 'gi'),
    replace: (_, tag) => `<${tag}><secret></${tag}>`,
  },
  {
    hint: /bearer |basic /i,
    pattern: /\b(bearer|basic) ([\w.~+/-]{8,}=*)/gi,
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
