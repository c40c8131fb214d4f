import { expect, test } from 'vitest'
import { EnvironmentJoiner } from '../../analysis/summaries/environments.js'
import { resourceOf } from '../../schemas/resource.js'
import { counts, gaugeAt, START_MS, traffic } from '../pipeline/telemetry.js'
import { windowsOf } from './windows.js'

const point = (minute: number, name: string, resource: object) => ({
  ...gaugeAt(START_MS + minute * 60_000, name),
  resource: resourceOf(resource),
})
const names = (windows) =>
  windows.map(({ environment, metrics }) => `${environment}: ${metrics.map(({ name }) => name).sort()}`)

test('the only named environment takes all that states none, and calls between the two are answered', () => {
  const all = traffic(0, 10)
  const named = (record) => ({ ...record, resource: resourceOf({ ...record.resource, environment: 'prod' }) })
  const mixed = all.map((record) => (record.resource.service === 'front' ? named(record) : record))
  const [window, ...others] = new EnvironmentJoiner().join(windowsOf(mixed))
  const [expected] = windowsOf(all.map(named))
  expect([others, counts(window), window.calls, window.operations]).toEqual([
    [],
    counts(expected),
    expected.calls,
    expected.operations,
  ])
})

const stated = [
  point(0, 'p', { environment: 'prod', service: 'cart', instance: 'cart-a', node: 'shared' }),
  point(0, 'p', { environment: 'prod', service: 'pay', instance: 'pay-a', node: 'own' }),
  point(0, 's', { environment: 'staging', service: 'cart', instance: 'cart-b', node: 'shared' }),
]
const unstated = (minute: number) => [
  point(minute, 'by-pod', { service: 'cart', instance: 'cart-b', node: 'own' }),
  point(minute, 'by-service', { service: 'pay', instance: 'pay-b' }),
  point(minute, 'by-node', { node: 'own' }),
  point(minute, 'unknown', { service: 'cart', instance: 'cart-c', node: 'shared' }),
]

test('of several, the one with the same pod, service or node takes it, and keeps it when its own services fall silent', () => {
  const windows = new EnvironmentJoiner().join(windowsOf([...stated, ...[0, 9, 18].flatMap(unstated)]))
  expect(names(windows.slice(0, 3))).toEqual(['default: unknown', 'prod: by-node,by-service,p,p', 'staging: by-pod,s'])
  expect(names(windows.slice(-3))).toEqual(['default: unknown', 'prod: by-node,by-service', 'staging: by-pod'])
})

test('the windows that it gave rebuild its state', () => {
  const [steady, restarted] = [new EnvironmentJoiner(), new EnvironmentJoiner()]
  for (const window of steady.join(windowsOf([...stated, ...[0, 9, 18].flatMap(unstated)])).slice(-3))
    restarted.remember(window)
  const next = windowsOf(unstated(19))
  expect(restarted.join(next)).toEqual(steady.join(next))
})
