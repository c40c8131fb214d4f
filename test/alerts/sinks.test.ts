import { createHmac } from 'node:crypto'
import { expect, test } from 'vitest'
import { Config } from '../../schemas/config/config.js'
import { createRoutes } from '../../streams/notify/sinks/routes.js'
import { corrected, notifying, OVER, resolution, revision, webhook } from './notifying.js'
import { BOT_TOKEN, pagerDuty, ROUTING_KEY, receiver, slack, slackApi } from './receivers.js'
import { firing } from './world.js'

const MARKUP = '<!channel> @here <https://evil.example|click> [a](https://evil.example) <b>*bold*\u001b[31m'
const HOSTILE = `${MARKUP} ${'&😀"'.repeat(100_000)}`
const hostile = (sequence: number) =>
  revision(sequence, HOSTILE, { summary: HOSTILE, harm: HOSTILE, nextSteps: Array(6).fill(HOSTILE.slice(0, 6000)) })

test.each([
  ['shh', 'shh'],
  [`whsec_${btoa('a key in base64')}`, 'a key in base64'],
])('the webhook is versioned, and signed with the secret %s', async (secret, key) => {
  const server = await receiver()
  const { tell, deliver, now } = await notifying([webhook(server.url, { secret })])
  await tell(revision(1))
  const timestamp = String(now() / 1000)
  await deliver()
  const [{ headers, body }] = server.requests
  expect(JSON.parse(body)).toMatchObject({ schemaVersion: 1, id: 'a1b2c3d4e5-1', diagnosis: revision(1) })
  expect(headers).toMatchObject({
    'webhook-id': 'a1b2c3d4e5-1',
    'webhook-timestamp': timestamp,
    'webhook-signature': `v1,${createHmac('sha256', key).update(`a1b2c3d4e5-1.${timestamp}.${body}`).digest('base64')}`,
  })
})

test('Slack takes huge, hostile text as plain text, one message a second', async () => {
  const server = await slack(() => made.now())
  const sink = { type: 'slack', name: 'chat', url: server.url }
  const made = await notifying([sink])
  await made.telemetry()
  await made.alert(firing({ service: 'orders', alertname: MARKUP }))
  await made.tell(revision(1))
  await made.tell(hostile(2))
  await made.tell(resolution(3), OVER)
  await made.deliver()
  expect(server.requests.map(({ status }) => status)).toEqual([200, 200, 200])
  expect(server.accepted()[0].text).toBe('ledger: failing requests (production)')
  for (const { text, mrkdwn, blocks } of server.accepted()) {
    expect(blocks.pop().text.text).toBe('<https://faultline.example/incidents/a1b2c3d4e5|Open the incident>')
    expect(mrkdwn).toBe(false)
    for (const block of blocks) expect(block.text.type).toBe('plain_text')
    expect(JSON.stringify([text, blocks])).toContain('&lt;!channel&gt;')
    expect(JSON.stringify([text, blocks])).not.toMatch(/[<>]|@here|&(?!amp;|lt;|gt;)|\\u001b|\\ud83d/)
  }
})

async function slackBot(token = BOT_TOKEN) {
  const server = await slackApi(() => made.now())
  const sink = { type: 'slack', name: 'chat', url: server.url, token, channel: '#ops' }
  const made = await notifying([sink])
  const seen = () => [...server.messages.values()].map(({ text, thread_ts }) => `${thread_ts ? '> ' : ''}${text}`)
  return { ...made, server, seen }
}

test('with a bot token, an incident is one message that is kept up to date, with its news in a thread', async () => {
  const { tell, deliver, seen, server } = await slackBot()
  await tell(revision(1, 'gateway'))
  await tell(revision(2))
  await tell(revision(3, 'ledger', { summary: 'Newer figures.' }))
  await deliver(5)
  expect(JSON.stringify(server.messages.get('1.0'))).toContain('Newer figures.')
  await tell(resolution(4), OVER)
  await tell(corrected(resolution(5), 'A bad flag.'), OVER)
  await deliver(5)
  expect(seen()).toEqual([
    'Resolved: orders: unspecified failure (production)',
    '> Revised: ledger: failing requests (production), critical',
    '> Resolved: ledger: failing requests (production), critical',
    '> Corrected: orders: unspecified failure (production), critical',
  ])
  expect(JSON.stringify(server.messages.get('1.0'))).toContain('Note: A bad flag.')
  await tell(hostile(6))
  await deliver()
  expect(server.accepted().at(-1)).toMatchObject({ thread_ts: '1.0', reply_broadcast: true })
  expect([seen().length, server.requests.filter(({ status }) => status !== 200)]).toEqual([5, []])
})

test('a message that somebody deleted is posted anew, and a refusal in a 200 is no delivery', async () => {
  const [bot, revoked] = [await slackBot(), await slackBot('revoked')]
  for (const { tell, deliver } of [bot, revoked]) await tell(revision(1, 'orders')).then(() => deliver())
  bot.server.messages.clear()
  await bot.tell(revision(2))
  await bot.deliver()
  expect(bot.seen()).toEqual(['ledger: failing requests (production)'])
  expect(revoked.logged[0]).toMatchObject({ reason: 'invalid_auth' })
  expect(await revoked.store.alerts.undelivered(0)).toMatchObject([{ retrying: 1 }])
})

test.each([
  [{ harm: '60% of checkouts fail.' }, '60% of checkouts fail (production)'],
  [{}, 'gateway: gateway fails for its users (production)'],
])('PagerDuty is paged with the harm, and given the cause in the details: %o', async (fields, summary) => {
  const server = await receiver()
  const sink = { type: 'pagerduty', name: 'pager', url: server.url, routingKey: ROUTING_KEY }
  const { tell, deliver } = await notifying([sink])
  await tell(revision(1, 'ledger', fields))
  await deliver()
  const custom_details = { cause: 'ledger: failing requests (production)' }
  expect(server.accepted()).toMatchObject([{ payload: { summary, custom_details } }])
})

test("Alertmanager's alert is replaced when its severity or namespace changes, so that only one fires", async () => {
  const server = await receiver()
  const sink = { type: 'alertmanager', name: 'am', url: server.url }
  const { tell, deliver, now } = await notifying([sink])
  await tell(revision(1, 'ledger', { severity: 'major' }))
  await deliver()
  await tell(revision(2, 'ledger', { causes: [{ ...revision(1).causes[0], namespace: 'money' }] }))
  await deliver()
  const states = server
    .accepted()[1]
    .map(({ labels, endsAt }) => [labels.severity, labels.namespace, Date.parse(endsAt) > now()])
  expect(states).toEqual([
    ['critical', 'money', true],
    ['warning', undefined, false],
  ])
})

test('Alertmanager hears of an incident and of its end, though both were queued at once', async () => {
  const server = await receiver()
  const sink = { type: 'alertmanager', name: 'am', url: server.url }
  const { tell, deliver } = await notifying([sink])
  await tell(revision(1))
  await tell(resolution(2), OVER)
  await deliver(70)
  expect(server.accepted()).toHaveLength(2)
})

test('PagerDuty takes huge, hostile text, and a burst within its rate', async () => {
  const server = await pagerDuty(() => made.now())
  const sink = { type: 'pagerduty', name: 'pager', url: server.url, routingKey: ROUTING_KEY }
  const made = await notifying([sink])
  await made.tell(hostile(1))
  for (let index = 0; index < 125; index++) await made.tell(revision(1, 'ledger', { incidentId: `incident-${index}` }))
  await made.deliver(64)
  expect(server.requests.map(({ status }) => status)).toEqual(Array(126).fill(200))
  const event = server.accepted().find(({ dedup_key }) => dedup_key === 'faultline-a1b2c3d4e5')
  expect(event.payload).toMatchObject({ severity: 'critical', summary: expect.stringMatching(/^‹!channel>.*…$/) })
  expect(JSON.stringify(event)).not.toMatch(/<|@here|\]\(/)
})

test('Alertmanager is sent the same labels every minute, whatever is revised, until the end', async () => {
  const server = await receiver()
  const sink = { type: 'alertmanager', name: 'am', url: `${server.url}/am/`, labels: { team: 'core' } }
  const { tell, deliver, now } = await notifying([sink])
  await tell(revision(1, 'orders'))
  await deliver(61)
  await tell(revision(2))
  await deliver()
  await tell(resolution(3), OVER)
  const resolvedAt = new Date(now()).toISOString()
  await deliver(70)
  const alerts = server.accepted().flat()
  expect(alerts.map(({ annotations }) => annotations.cause)).toEqual(['orders', 'orders', 'ledger', 'ledger'])
  const labels = {
    alertname: 'FaultlineIncident',
    environment: 'production',
    severity: 'critical',
    team: 'core',
    faultline_incident: 'a1b2c3d4e5',
  }
  expect(alerts.map((alert) => alert.labels)).toEqual(Array(4).fill(labels))
  expect([server.requests[0].path, alerts[3].endsAt]).toEqual(['/am/api/v2/alerts', resolvedAt])
})

test.each([{ type: 'slack' }, { type: 'pagerduty', routingKey: ROUTING_KEY }, { type: 'alertmanager' }])(
  '$type is told what to do next',
  async (sink) => {
    const server = await receiver()
    const { tell, deliver } = await notifying([{ ...sink, name: 'sink', url: server.url }])
    await tell(revision(1, 'ledger', { nextSteps: ['Drain it.'] }))
    await deliver()
    expect(server.requests[0].body).toContain('Drain it.')
  },
)

test('there is no sink by default, and a secret that is missing or wrong is named but not shown', () => {
  expect(Config.parse({}).sinks).toEqual([])
  const { sinks } = Config.parse({ sinks: [{ ...webhook(''), url: { env: 'HOOK_URL' } }] })
  expect(() => createRoutes(sinks, {})).toThrow('sink hook: url is to come from HOOK_URL, which is not set')
  expect(() => createRoutes(sinks, { HOOK_URL: 'SECRET' })).toThrow(/^sink hook: url must be an http or https URL$/)
  expect(createRoutes(sinks, { HOOK_URL: 'http://127.0.0.1/hook' })).toHaveLength(1)
})
