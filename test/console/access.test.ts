import { describe, expect, it } from 'vitest'
import { checkExposure } from '../../console/access.js'
import { readTokens } from '../../console/tokens.js'
import { InputError } from '../../schemas/errors.js'
import { INCIDENT, serveConsole, withToken } from './serve.js'

const TOKEN = 'a-token:for-these-tests'
const FEEDBACK = `/api${INCIDENT}/feedback`
const CONFIRMED = { judgement: 'confirmed' }

describe('listening', () => {
  it.each(['127.0.0.1', '127.0.0.2', '::1', 'localhost'])('on %s needs no token', (host) => {
    expect(() => checkExposure(host, {})).not.toThrow()
  })

  it.each(['0.0.0.0', '::', '192.0.2.1', '127.0.0.1.example', ''])('on "%s" needs a good token', (host) => {
    for (const token of [undefined, 'short', 'sixteen letters, but spaced']) {
      expect(() => checkExposure(host, withToken(token))).toThrow(InputError)
    }
    expect(() => checkExposure(host, withToken(TOKEN))).not.toThrow()
  })
})

it('with a token, answers only the probe without it', async () => {
  const { get, post, accept } = await serveConsole(withToken(TOKEN))
  const statuses = async (headers: object) => {
    const gets = ['/', INCIDENT, '/api/incidents', '/nowhere', '/readyz'].map((url) => get(url, headers))
    const answers = await Promise.all([...gets, post('/v1/logs', {}, headers), post(FEEDBACK, CONFIRMED, headers)])
    return answers.map((answer) => answer.statusCode)
  }
  for (const authorization of ['', 'Bearer', `Bearer ${TOKEN}x`, `Basic ${btoa(`${TOKEN}:`)}`, TOKEN]) {
    expect(await statuses({ authorization })).toEqual([401, 401, 401, 401, 200, 401, 401])
  }
  expect(accept).not.toHaveBeenCalled()
  for (const authorization of [`Bearer ${TOKEN}`, `Basic ${btoa(`anybody:${TOKEN}`)}`]) {
    expect(await statuses({ authorization, host: 'any.example' })).toEqual([200, 200, 200, 404, 200, 200, 202])
  }
})

it('lets each of the separate tokens do its own work only', async () => {
  const [send, read, act] = ['send', 'read', 'act'].map((name) => `${name}-${TOKEN}`)
  const variables = {
    FAULTLINE_TOKEN: TOKEN,
    FAULTLINE_SEND_TOKEN: send,
    FAULTLINE_READ_TOKEN: read,
    FAULTLINE_ACT_TOKEN: act,
  }
  const { get, post } = await serveConsole({ tokens: readTokens(variables) })
  const statuses = async (token: string) => {
    const headers = { authorization: `Bearer ${token}` }
    const answers = [post('/v1/logs/', {}, headers), get('/api/incidents', headers), post(FEEDBACK, CONFIRMED, headers)]
    return (await Promise.all(answers)).map((answer) => answer.statusCode)
  }
  expect(await statuses(send)).toEqual([200, 403, 403])
  expect(await statuses(read)).toEqual([403, 200, 403])
  expect(await statuses(act)).toEqual([403, 200, 202])
  expect(await statuses(TOKEN)).toEqual([200, 200, 202])
})

it('without a token, answers only under its own names', async () => {
  const { get } = await serveConsole({ url: 'https://faultline.example' })
  const status = async (host: string) => (await get('/api/incidents', { host })).statusCode
  for (const own of ['localhost:4318', '127.0.0.1', '[::1]:4318', 'faultline.example'])
    expect(await status(own)).toBe(200)
  for (const other of ['other.example:4318', 'localhost.example', '127.0.0.1.example'])
    expect(await status(other)).toBe(403)
})

it.each([
  [{ 'sec-fetch-site': 'cross-site' }, 403],
  [{ 'sec-fetch-site': 'same-site' }, 403],
  [{ origin: 'http://localhost:9999' }, 403],
  [{ origin: 'null' }, 403],
  [{ origin: 'http://localhost:4318' }, 202],
  [{ 'sec-fetch-site': 'same-origin' }, 202],
])('answers a post with %o with %i, though it has the token', async (from, status) => {
  const { post, store } = await serveConsole(withToken(TOKEN))
  const answer = await post(FEEDBACK, CONFIRMED, { ...from, host: 'localhost:4318', authorization: `Bearer ${TOKEN}` })
  expect(answer.statusCode).toBe(status)
  expect((await store.knowledge.feedback('a1b2c3d4e5')) !== undefined).toBe(status === 202)
})

it('lets a link from another site open a page, which cannot be framed', async () => {
  const { get } = await serveConsole()
  const { statusCode, headers } = await get(INCIDENT, { 'sec-fetch-site': 'cross-site' })
  expect(statusCode).toBe(200)
  expect(headers['content-security-policy']).toMatch(/^default-src 'none';.*frame-ancestors 'none'$/)
  expect(headers['content-security-policy']).not.toContain('unsafe')
})
