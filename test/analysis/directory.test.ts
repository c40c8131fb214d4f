import { expect, test } from 'vitest'
import { Directory } from '../../analysis/entities/directory.js'
import { DAY } from '../situations/curves.js'
import { cadvisor, podOf, sdk } from '../situations/labels.js'
import { Recorder } from '../situations/recorder.js'
import { summarize } from './simulation.js'

function directoryOf(record: (r: Recorder) => void, minutes = 1) {
  const recorder = new Recorder(minutes)
  record(recorder)
  const directory = new Directory()
  for (const window of summarize(recorder.records())) directory.learn(window)
  return directory
}

const inNamespace = (namespace: string, service: string) => ({ ...sdk(service), 'k8s.namespace.name': namespace })
const serves = (r: Recorder, sender: Record<string, string>, at = 0.1, more = {}) =>
  r.span(sender, { name: 'GET', kind: 'server', at, ms: 5, ...more })

function answers(r: Recorder, caller: Record<string, string>, address: string, callee: Record<string, string>) {
  const [traceId, spanId] = [r.id(), r.id()]
  const attributes = { 'server.address': address }
  r.span(caller, { name: 'GET', kind: 'client', at: 0.1, ms: 9, traceId, spanId, attributes })
  serves(r, callee, 0.1, { traceId, parentSpanId: spanId })
}

const TRIPS = { service: 'trips', namespace: 'taxi' }

test.each([
  'fares',
  'fares:8080',
  'http://fares:8080',
  'fares.taxi',
  'fares.taxi.svc.cluster.local.',
  'fares-0.fares.taxi.svc.cluster.local:8080',
  'outbound|8080||fares.taxi.svc.cluster.local',
  podOf('fares'),
])('the address %s leads to the service', (address) => {
  expect(directoryOf((r) => serves(r, sdk('fares'))).dialled(address, TRIPS)).toBe('fares')
})

test('an address that a service has answered at stays its own, also after a restart', () => {
  const { state } = directoryOf((r) => {
    for (const address of ['10.96.0.41', 'pricing.taxi.svc', 'localhost'])
      answers(r, sdk('trips'), address, sdk('fares'))
  })
  const restored = new Directory(JSON.parse(JSON.stringify(state)))
  const dialled = ['10.96.0.41:80', 'pricing', 'localhost'].map((address) => restored.dialled(address, TRIPS))
  expect(dialled).toEqual(['fares', 'fares', 'localhost'])
})

test('an unknown address is an outside API, or a database if its product is stated', () => {
  const directory = new Directory()
  expect(directory.get(directory.dialled('fares.example', TRIPS))).toMatchObject({ kind: 'external' })
  expect(directory.get(directory.dialled('ledger:5432', TRIPS, 'postgresql'))).toMatchObject({
    id: 'ledger',
    kind: 'database',
    system: 'postgresql',
  })
})

test("services of one name are told apart by namespace, and a short address means the caller's own", () => {
  const directory = directoryOf((r) => {
    for (const namespace of ['taxi', 'bikes']) serves(r, inNamespace(namespace, 'maps'))
  })
  expect(directory.dialled('maps', TRIPS)).toBe('taxi/maps')
  expect(directory.dialled('maps', { service: 'docks', namespace: 'bikes' })).toBe('bikes/maps')
  expect(directory.dialled('maps.bikes.svc.cluster.local', TRIPS)).toBe('bikes/maps')
})

test('a service keeps its id when a namesake appears later', () => {
  const directory = directoryOf((r) => {
    serves(r, inNamespace('taxi', 'maps'))
    for (const namespace of ['bikes', 'taxi']) serves(r, inNamespace(namespace, 'maps'), 1.1)
  }, 2)
  expect([directory.known('maps', 'taxi'), directory.known('maps', 'bikes')]).toEqual(['maps', 'bikes/maps'])
})

test("a Deployment's name leads to the name that its pods' SDK states", () => {
  const directory = directoryOf((r) => {
    serves(r, sdk('fares-http', podOf('fares')))
    r.gauge('container_memory_working_set_bytes', cadvisor('fares'), 1e8)
  })
  expect(directory.workload({ service: 'fares', namespace: 'taxi' })).toBe('fares-http')
  expect(directory.state.entities.map(({ id }) => id)).toEqual(['fares-http'])
})

test.each([
  ['ledger-exporter', '', 'ledger'],
  ['prometheus-redis-exporter', '', 'sessions'],
  ['postgres-exporter', 'archive:5432', 'archive'],
  ['postgres-exporter', 'localhost:5432', 'postgres'],
])('%s, with the target "%s", watches %s', (service, address, server) => {
  const directory = new Directory()
  for (const name of ['ledger', 'archive']) directory.dialled(name, TRIPS, 'postgresql')
  directory.dialled('sessions', TRIPS, 'redis')
  expect(directory.watchedBy({ service }, address)).toBe(server)
})

test('a node and a service may have the same name', () => {
  const directory = directoryOf((r) => serves(r, sdk('maps')))
  expect(directory.place('node', 'maps')).not.toBe(directory.workload({ service: 'maps' }))
})

test('what has not been seen for two weeks is forgotten', () => {
  const knownAfter = (days: number) =>
    directoryOf((r) => {
      serves(r, sdk('maps'))
      serves(r, sdk('fares'), days * DAY)
    }, 16 * DAY).known('maps')
  expect([knownAfter(13), knownAfter(15)]).toEqual(['maps', undefined])
})
