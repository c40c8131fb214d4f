import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { dirname, join } from 'node:path'
import { gzipSync } from 'node:zlib'
import { expect, onTestFinished, test } from 'vitest'
import { stringify } from 'yaml'
import { groupBy } from '../../analysis/collections.js'
import { openRecording } from '../../importers/recording.js'
import { readWindows } from '../../offline/windows.js'
import { Config } from '../../schemas/config/config.js'
import type { WindowSummary } from '../../schemas/summary.js'
import { ago, app, crashing, env, merged, NODES, NOW, object, podOf, type Raw } from './objects.js'
import { cart, mysql } from './scenes.js'

const config = Config.parse({})
const OBJECTS = [...NODES, ...cart(crashing()), ...mysql]
const DENIED = "SQLException: Access denied for user 'cart'@'10.0.0.9'"
const list = (items: Raw[]) => ({ apiVersion: 'v1', items, kind: 'List', metadata: { resourceVersion: '' } })
const json = (value: unknown) => `${JSON.stringify(value, null, 4)}\n`
const typedLists = [...groupBy(OBJECTS, ({ kind }) => kind)].map(([kind, items]) => ({
  kind: `${kind}List`,
  apiVersion: 'v1',
  metadata: {},
  items: items.map(({ kind: _, apiVersion: __, ...rest }) => rest),
}))
const marker = (word: string) => `==== ${word} logs for container main of pod shop/${podOf('cart')} ====\n`
const dumpedLog = `${marker('START')}{ "msg": "starting" }\n${DENIED}\n${marker('END')}`

async function read(files: Record<string, string | Buffer>) {
  const folder = mkdtempSync(join(tmpdir(), 'faultline-snapshot-'))
  onTestFinished(() => rmSync(folder, { recursive: true }))
  for (const [name, content] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, name)), { recursive: true })
    writeFileSync(join(folder, name), content)
  }
  const recording = await openRecording([folder], { config })
  onTestFinished(recording.close)
  const windows: WindowSummary[] = []
  for await (const event of readWindows({ recording, config, windowMs: 60_000 }))
    if ('window' in event) windows.push(event.window)
  return {
    recording,
    windows,
    faults: recording.cluster?.report.faults.map(({ component, reason }) => `${component} ${reason}`),
  }
}

test.each<[string, Record<string, string | Buffer>]>([
  ['a JSON list, and a log named for the workload', { 'all.json': json(list(OBJECTS)), 'a/cart.log': DENIED }],
  [
    'compact JSON, gzipped',
    {
      'z.json.gz': gzipSync(JSON.stringify(list(OBJECTS))),
      [`${podOf('cart')}.main.previous.log.gz`]: gzipSync(DENIED),
    },
  ],
  [
    'YAML, and a log with times',
    { 'all.yaml': stringify(list(OBJECTS)), [`${podOf('cart')}.txt`]: `${ago(65)} ${DENIED}\n` },
  ],
  [
    'YAML that PowerShell saved',
    {
      'all.yml': Buffer.from(`\ufeff${stringify(list(OBJECTS)).replaceAll('\n', '\r\n')}`, 'utf16le'),
      'cart.log': DENIED,
    },
  ],
  [
    'YAML exports appended to one file',
    { 'all.yaml': stringify(list(NODES)) + stringify(list(OBJECTS.slice(3))), 'cart.log': DENIED },
  ],
  ['YAML documents', { 'all.yaml': OBJECTS.map((each) => stringify(each)).join('---\n'), 'cart.log': DENIED }],
  ['cluster-info dump in one file', { 'dump.txt': typedLists.map(json).join('') + dumpedLog + json(typedLists[0]) }],
  [
    'cluster-info dump in a folder',
    {
      ...Object.fromEntries(typedLists.map((each) => [`shop/${each.kind}.json`, json(each)])),
      [`shop/${podOf('cart')}/logs.txt`]: dumpedLog,
    },
  ],
])('reads %s', async (_, files) => {
  const { recording, windows, faults } = await read(files)
  expect(faults).toEqual(['cart credentials-rejected'])
  expect([recording.warnings, recording.skipped.count]).toEqual([[], 0])
  expect(windows.filter(({ cluster }) => cluster)).toMatchObject([{ endMs: NOW, metrics: [], placements: [] }])
})

test('a broken object is skipped by name of its field, and a broken YAML file is reported without its text', async () => {
  const broken = object('Service', 'odd', { spec: { ports: [{ port: 'eighty' }] } })
  const more = `${stringify(list(NODES))}password: "hunter2\n`
  const { recording, faults } = await read({
    'all.json': json(list([...OBJECTS, broken, object('Role', 'reader')])),
    'more.yaml': more,
  })
  expect(faults).toEqual(['cart crash-loop'])
  expect(recording.skipped.examples.map(({ reason }) => reason)).toEqual([
    expect.stringContaining('not a valid Service: spec.ports.0.port'),
  ])
  expect(recording.warnings).toEqual([expect.stringMatching(/^more.yaml: .*not valid YAML \(\w+\)$/)])
})

test('manifests beside telemetry are not a snapshot', async () => {
  const manifest = { apiVersion: 'apps/v1', kind: 'Deployment', metadata: { name: 'cart' }, spec: { replicas: 0 } }
  const { recording } = await read({ 'cart.yaml': stringify(manifest), 'cart.log': `${ago(5)} started\n` })
  expect([recording.cluster, recording.warnings]).toEqual([undefined, []])
})

test('no secret of an object or a log is kept, and addresses are', async () => {
  const container = {
    ...env({
      DB_PASSWORD: 'hunter1',
      STRIPE_KEY: 'hunter2',
      DB_URL: 'mysql://cart:hunter3@db:3306/shop',
      AUTH_ADDR: 'auth:80',
      X: 'hunter4AbCdEfGhIjKlMnOpQrStUv',
    }),
    args: ['--api-token', 'hunter5', '--db-password=hunter6'],
    livenessProbe: { exec: { command: ['mysqladmin', '-phunter7', 'ping'] } },
  }
  const annotations = { 'kubectl.kubernetes.io/last-applied-configuration': 'hunter8' }
  const data = {
    adminPassword: 'hunter9',
    'redis.conf': 'port 6379\nrequirepass hunter10\n',
    'app.yaml': 'db:\n  password: |\n    hunter11\n  host: db\n',
  }
  const objects = [
    ...cart(crashing(), { container, deployment: { metadata: { annotations } } }),
    object('ConfigMap', 'settings', { data }),
    object('Secret', 'db', { data: { a: 'hunter12' } }),
  ]
  const { recording } = await read({
    'all.json': json(list(objects)),
    'cart.log': 'ERROR login failed, password=hunter13',
  })
  const kept = JSON.stringify(recording.cluster)
  expect(kept.match(/hunter\d+/g)).toBeNull()
  for (const harmless of ['@db:3306/shop', 'auth:80', 'port 6379', 'host: db', 'login failed'])
    expect(kept).toContain(harmless)
})

test("a snapshot's ReplicaSets give its rollouts and rollbacks, with their differences", async () => {
  const set = (name: string, revision: number, secondsAgo: number, container: object): Raw =>
    merged(app(name, { container, replicas: 0 })[1] as Raw, {
      metadata: {
        name: `${name}-${revision}`,
        creationTimestamp: ago(secondsAgo),
        annotations: { 'deployment.kubernetes.io/revision': `${revision}` },
      },
    })
  const revised = (name: string, revision: number, secondsAgo: number) =>
    app(name).map((each) =>
      each.kind === 'ReplicaSet'
        ? merged(each, {
            metadata: {
              creationTimestamp: ago(secondsAgo),
              annotations: { 'deployment.kubernetes.io/revision': `${revision}` },
            },
          })
        : each,
    )
  const old = { image: 'cart:0', resources: { limits: { memory: '1Gi' } }, ...env({ POOL: '5' }) }
  const objects = [
    ...revised('cart', 2, 300),
    set('cart', 1, 9000, old),
    ...revised('mail', 3, 90_000),
    set('mail', 2, 900, { image: 'mail:2' }),
  ]
  const { windows } = await read({ 'all.json': json(list(objects)) })
  expect(windows.flatMap(({ events }) => events)).toMatchObject([
    {
      service: 'cart',
      namespace: 'shop',
      kind: 'deploy',
      text: 'rolled out: image cart:0 → registry.example/cart:1, env POOL removed, memory limit removed',
    },
    {
      service: 'mail',
      kind: 'rollback',
      text: 'rolled back: image mail:2 → registry.example/mail:1',
      timeUs: (NOW - 300_000) * 1000,
    },
  ])
})
