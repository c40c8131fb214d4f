import { createHmac } from 'node:crypto'
import { expect, test } from 'vitest'
import { Config } from '../../schemas/config/config.js'
import { createRoutes } from '../../streams/notify/sinks/routes.js'
import { notifying, OVER, resolution, revision, webhook } from './notifying.js'
import { pagerDuty, ROUTING_KEY, receiver, slack } from './receivers.js'
import { firing } from './world.js'

const MARKUP = '<!channel> @here <https://evil.example|click> [a](https://evil.example) <b>*bold*\u001b[31m'
const HOSTILE = `${MARKUP} ${'&😀"'.repeat(100_000)}`
const hostile = (sequence: number) =>
  revision(sequence, HOSTILE, { summary: HOSTILE, nextSteps: Array(6).fill(HOSTILE.slice(0, 6000)) })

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
