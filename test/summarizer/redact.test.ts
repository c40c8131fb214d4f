import fc from 'fast-check'
import { expect, test } from 'vitest'
import { MAX_TEXT_CHARS, redactor } from '../../analysis/redaction/redact.js'
import { Config } from '../../schemas/config/config.js'
import { resourceOf } from '../../schemas/resource.js'

const origin = { timeUs: 1, resource: resourceOf({ service: 'orders@db.example.com' }) }
const through =
  (field: string, rest: object) =>
  (value: string, redaction = {}) =>
    (redactor(Config.parse({ redaction }))({ ...origin, ...rest, [field]: value } as never) as never)[field] as string
const text = through('text', { signal: 'log' })
const labels = through('labels', { signal: 'metric' })

// Assembled here, so that no scanner takes this file for a leak.
const KEY = ['-----BEGIN RSA PRIVATE', 'KEY-----\nMIIEow\n-----END RSA PRIVATE', 'KEY-----'].join(' ')
const CASES = [
  ['Authorization: Bearer abc.DEF-123456 sent', 'Authorization: <secret> sent'],
  ['with Basic YWxpY2U6b3Blbg== now', 'with Basic <secret> now'],
  ['retry bearer 8f3kD93mfk2 now', 'retry bearer <secret> now'],
  ['got eyJhbGciOiJIUzI1NiJ9.eyJzdWIiOiIxIn0.c2ln back', 'got <secret> back'],
  ['GET /a?user=1&api_key=k123&x=2', 'GET /a?user=1&api_key=<secret>&x=2'],
  ['Login(username=al, password=hunter2)', 'Login(username=al, password=<secret>)'],
  ['DB_PASSWORD = "two words" ok', 'DB_PASSWORD = "<secret>" ok'],
  ['{"clientSecret": "a\\"b", "n": 1}', '{"clientSecret": "<secret>", "n": 1}'],
  ['body="{\\"token\\":\\"a b\\"}"', 'body="{\\"token\\":\\"<secret>\\"}"'],
  ['{"X-Api-Key":["k123"]}', '{"X-Api-Key":["<secret>"]}'],
  [`token=b'k123' password: Some("a b")`, `token=b'<secret>' password: Some("<secret>")`],
  ['ran db --db-password hunter2 --no-auth -v', 'ran db --db-password <secret> --no-auth -v'],
  ['<user>al</user><wsse:Password>a b</wsse:Password>', '<user>al</user><wsse:Password><secret></wsse:Password>'],
  ['Cookie: a=1; b=2', 'Cookie: <secret>'],
  ['postgres://app:p@ss@db:5432/shop', 'postgres://<secret>@db:5432/shop'],
  [`key ${'AKIA'}ABCDEFGHIJKLMNOP used`, 'key <secret> used'],
  [`loaded ${KEY} fine`, 'loaded <secret> fine'],
  ['mail to zoë.b+x@example.co.uk.', 'mail to <email>.'],
  ['card 4111 1111 1111 1111 and 378282246310005', 'card <card> and <card>'],
  ['call +44 20 7946 0958 or (415) 555-0132, phoneNumber=13800138000', 'call <phone> or <phone>, phoneNumber=<phone>'],
  ['from 10.2.3.4:8080 and 2001:db8::1', 'from <ip>:8080 and <ip>'],
  ['Authorization: ApiKey hunterseven sent', 'Authorization: <secret> sent'],
  ['Proxy-Authorization=SSWS 00aB-x7 sent', 'Proxy-Authorization=<secret> sent'],
  ['authorization: negotiate YIIC9w== sent', 'authorization: <secret> sent'],
  ['Authorization: Digest username="al", nonce=1, response="6629fae" sent', 'Authorization: <secret> sent'],
  [
    'Authorization: AWS4-HMAC-SHA256 Credential=a/b, SignedHeaders=host, Signature=f00 sent',
    'Authorization: <secret> sent',
  ],
  ['stripe_key=k123 MAILGUN_KEY="a b" twilioKey=k123', 'stripe_key=<secret> MAILGUN_KEY="<secret>" twilioKey=<secret>'],
  ['X-Functions-Key: k123, GET /maps?key=k123&z=1', 'X-Functions-Key: <secret>, GET /maps?key=<secret>&z=1'],
  ['DB_PASSWORD_PROD=hunter2 API_TOKEN_2: k123', 'DB_PASSWORD_PROD=<secret> API_TOKEN_2: <secret>'],
  ['{"passwordConfirm":"a b","secret.value":"c"}', '{"passwordConfirm":"<secret>","secret.value":"<secret>"}'],
  ['open root:p@ss/1@tcp(db:3306)/shop failed', 'open <secret>@tcp(db:3306)/shop failed'],
  ['dsn=app:hunter2@db:5432/shop or app/hunter2@//db:1521/x', 'dsn=<secret>@db:5432/shop or <secret>@//db:1521/x'],
  ['clone https://0123456789abcdef01234567@git/app', 'clone https://<secret>@git/app'],
  [
    '[{"name":"A","value":"1"},{"name":"DB_PASSWORD","value":"a b"}]',
    '[{"name":"A","value":"1"},{"name":"DB_PASSWORD","value":"<secret>"}]',
  ],
  [
    '{\\"name\\": \\"STRIPE_KEY\\", \\"value\\": \\"k123\\"}',
    '{\\"name\\": \\"STRIPE_KEY\\", \\"value\\": \\"<secret>\\"}',
  ],
  ['{"value":"k123","name":"token"}', '{"value":"<secret>","name":"token"}'],
  ['{"key":"db.password","value":{"stringValue":"k123"}}', '{"key":"db.password","value":{"stringValue":"<secret>"}}'],
  ['- name: API_TOKEN\n  value: k123\n', '- name: API_TOKEN\n  value: <secret>\n'],
  ['EnvVar{Name:DB_PASSWORD,Value:k123,ValueFrom:nil}', 'EnvVar{Name:DB_PASSWORD,Value:<secret>,ValueFrom:nil}'],
  ['GET /in?next=%2Fcb%3Faccess_token%3Dk123%26x%3D1 ok', 'GET /in?next=/cb?access_token=<secret>&x=1 ok'],
  ['"u=%252Fcb%253Ftoken%253Dk123" h=Bearer%20k123k123', '"u=/cb?token=<secret>" h=Bearer%20<secret>'],
  ['q=%7B%22password%22%3A%22a%20b%22%7D', 'q={%22password%22:%22<secret>%22}'],
  ['pay DE89370400440532013000 or GB82 WEST 1234 5698 7654 32 EUR', 'pay <iban> or <iban> EUR'],
] as const

test.each(CASES)('removes the secret in %j', (before, after) => {
  expect(text(before)).toBe(after)
})

test.each([
  'order 4111111111111112 at 1675078743269714154 took 12.345 ms',
  '2024-03-04 12:34:56.789 +0800 INFO Basic information, Bearer authentication, tokens=5',
  'id 4d2a46c7-71cb-4cf1-b5bb-b68406d9da6f in AWS::Lambda::Function, std::vector, v1.2.3',
  'Pool@1a2b3c lost express@4.18.2 at http://cart:8080/items',
  'cache_key=user:1 routingKey=orders monkey=1 token_count=5 SECRET_NAME=db passwordFile=/run/db TOKENS=5',
  'TokenExpiredError: jwt expired at token-service:8080, secret-manager: timeout, duplicate key: 5',
  'pulled nginx:1.25@sha256:0123 for {"name":"POOL_SIZE","value":"10"} at 50% of /a%20b',
  'order DE89370400440532013001',
])('leaves %j alone', (harmless) => {
  expect(text(harmless)).toBe(harmless)
})

test('a second pass changes nothing, also where the text was cut', () => {
  const piece = fc.oneof(fc.constantFrom(...CASES.flat(), ' ', '"', 'x'.repeat(1990), 'token='), fc.string())
  fc.assert(
    fc.property(fc.array(piece), (pieces) => {
      const once = text(pieces.join(''))
      expect(once.length).toBeLessThanOrEqual(MAX_TEXT_CHARS)
      expect(text(once)).toBe(once)
      const label = labels(`k=${JSON.stringify(pieces.join(''))}`)
      expect(labels(label)).toBe(label)
    }),
    { seed: 3, numRuns: 500 },
  )
})

test('redacted labels still tell series apart, and keep addresses', () => {
  const [first, second] = ['a', 'b'].map((user) => labels(`host="10.0.0.1",token="${user}",user="${user}@example.com"`))
  expect(first).toMatch(/^host="10.0.0.1",token="<secret> #\w+",user="<email> #\w+"$/)
  expect(second).not.toBe(first)
})

test('a version loses its secrets and stays distinct, and other names of a resource lose only a password', () => {
  const redact = redactor(Config.parse({}))
  const resourceWith = (fields: object) =>
    redact({ ...origin, signal: 'log', text: '', resource: resourceOf(fields) } as never).resource
  const [first, second] = ['k1', 'k2'].map((token) =>
    resourceWith({ version: `1.2+token=${token}`, instance: 'auth:8080' }),
  )
  expect(first).toMatchObject({ version: expect.stringMatching(/^1\.2\+token=<secret> #\w+$/), instance: 'auth:8080' })
  expect(second.version).not.toBe(first.version)
  expect(resourceWith(first)).toBe(first)
  expect(resourceWith({ instance: 'redis://app:hunter2@cache' }).instance).toMatch(/^redis:\/\/<secret>@cache #/)
})

test('operations and peers are redacted, and the name of a service is not', () => {
  const span = { ...origin, signal: 'span', operation: 'GET /users/al@example.com', peer: 'redis://:pw@10.0.0.1' }
  expect(redactor(Config.parse({}))(span as never)).toEqual({
    ...span,
    operation: 'GET /users/<email>',
    peer: 'redis://<secret>@10.0.0.1',
  })
})

test('the configuration adds patterns, or turns redaction off', () => {
  expect(text('ticket CUST-42 red', { patterns: ['CUST-\\d+', 'red'] })).toBe('ticket <redacted> <redacted>')
  expect(text('password=x', { enabled: false })).toBe('password=x')
  expect(Config.safeParse({ redaction: { patterns: ['('] } }).success).toBe(false)
})
