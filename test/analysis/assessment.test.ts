// From readings to deviations, findings and harm, on series that are written out here.

import { describe, expect, test } from 'vitest'
import { assess } from '../../analysis/assess.js'
import { Directory } from '../../analysis/entities/directory.js'
import { History } from '../../analysis/history.js'
import type { Reading, Signal } from '../../schemas/series.js'
import { minute } from '../situations/curves.js'

type Row = Partial<Signal> & Pick<Partial<Reading>, 'count' | 'sample'> & { usual: number | number[]; now: number[] }

const BASELINE = 20

/** Each row is a signal of `fares`, with twenty usual minutes and then those under test. */
function assessed(...rows: Row[]) {
  const series = rows.map(({ usual, now, count = 0, sample, ...fields }, index) => {
    const before = Array.from({ length: BASELINE }, (_, at) => [usual].flat()[at % [usual].flat().length])
    const readings = [...before, ...now].map((value, at) => ({
      ...{ startMs: minute(at), endMs: minute(at + 1) },
      ...{ value, count, sample },
    }))
    const meaning = { modality: 'metric', role: 'cpu', scale: 'amount', harmful: 'up', name: 'm', unit: '' } as const
    return { signal: { key: `s${index}`, entity: 'fares', ...meaning, ...fields }, readings }
  })
  return assess({ history: new History(series), knownGood: new History(), fromMs: minute(BASELINE) }, new Directory())
}

const thrice = (value: number) => [value, value, value]
const failing = (share: number, more: Partial<Row> = {}): Row => ({
  ...{ modality: 'trace', role: 'errors', scale: 'share', unit: 'share', count: 1000 },
  ...{ usual: 0, now: thrice(share), ...more },
})
const taking = (usual: number, ms: number, more: Partial<Row> = {}): Row => ({
  ...{ modality: 'trace', role: 'duration', unit: 'ms', count: 1000 },
  ...{ usual, now: thrice(ms), ...more },
})

describe('a deviation', () => {
  const deviationOf = (row: Row) => assessed(row).scan.deviations[0]

  test('says from what to what, since when, and whether it is over', () => {
    const deviation = deviationOf(taking(40, 0, { now: [40, 400, 400, 40] }))
    expect(deviation).toMatchObject({ direction: 'up', sinceMs: minute(BASELINE + 1), hasEnded: true })
    expect([deviation.baseline, deviation.observed]).toEqual([expect.closeTo(40), expect.closeTo(400)])
    expect(deviationOf(taking(40, 400)).hasEnded).toBe(false)
  })

  test.each<[string, Row]>([
    ['a move the harmless way', taking(400, 40)],
    ['a few milliseconds', taking(1, 3)],
    ["a move within the signal's own swings", { usual: [10, 90, 30, 70, 50], now: thrice(85) }],
  ])('is not made of %s', (_, row) => {
    expect(deviationOf(row)).toBeUndefined()
  })

  test('of one failure among a few requests is too weak to be harm', () => {
    expect(assessed(failing(0, { count: 3, now: [0, 1 / 3, 0] })).harm).toEqual([])
  })

  test('is stronger if it is larger, lasts longer, or rests on more requests', () => {
    const strength = (now: number[], count: number) => deviationOf(failing(0, { now, count })).strength
    const plain = strength([0.3], 20)
    for (const stronger of [strength([0.9], 20), strength(thrice(0.3), 20), strength([0.3], 1000)])
      expect(stronger).toBeGreaterThan(plain)
  })

  test('is not hidden by an earlier spike in the baseline', () => {
    expect(deviationOf({ usual: [10, 10, 10, 10, 900, ...Array(15).fill(10)], now: thrice(80) })).toMatchObject({
      baseline: expect.closeTo(10),
    })
  })

  test('counts for little in a service that stays idle beside its peers', () => {
    const idle = { usual: 0.01, now: thrice(0.04) }
    const peers = ['trips', 'maps', 'drivers'].map((entity) => ({ entity, usual: 1, now: thrice(1) }))
    expect(assessed(idle).scan.deviations).toHaveLength(1)
    expect(assessed(idle, ...peers).scan.deviations).toEqual([])
  })
})

describe('a finding', () => {
  const reasonOf = (...rows: Row[]) => assessed(...rows).suspects[0].findings[0].failure.reason

  test.each([
    ['Lock wait timeout exceeded; try restarting transaction', 'lock-wait'],
    ['HikariPool-1 - Connection is not available, request timed out after 30000ms.', 'pool-exhausted'],
    ['QueuePool limit of size 5 overflow 10 reached, connection timed out', 'pool-exhausted'],
    ['ERROR 1040 (HY000): Too many connections', 'connections-exhausted'],
    ["Access denied for user 'fares'@'10.0.3.9'", 'credentials-rejected'],
    ['WRONGPASS invalid username-password pair', 'credentials-rejected'],
    ['The MySQL server is running with the --read-only option', 'read-only'],
    ["EROFS: read-only file system, open '/data/x'", 'read-only-disk'],
    ['ENOSPC: no space left on device, write', 'disk-full'],
    ['java.lang.OutOfMemoryError: Java heap space', 'out-of-memory'],
    ["Unknown column 'tip' in 'field list'", 'schema-mismatch'],
    ['PKIX path building failed', 'certificate-invalid'],
    ['dial tcp: lookup ledger: no such host', 'dns-failure'],
    ['environment variable TARIFF_URL is not set', 'missing-setting'],
    ["Could not resolve placeholder 'tariff.url' in value", 'missing-setting'],
    ['NullPointerException', 'requests-failing'],
  ])('reads "%s" as %s', (sample, reason) => {
    expect(reasonOf(failing(0.5, { sample }))).toBe(reason)
  })

  test('tells memory that keeps growing from memory that jumped', () => {
    const memory = (now: number[]) => reasonOf({ role: 'memory', usual: 100, now })
    expect(memory([200, 300, 400, 500, 600])).toBe('memory-leak')
    expect(memory([600, 600, 600, 600, 600])).toBe('memory-pressure')
  })

  test('tells a slow tail from a slow service', () => {
    const tail = taking(50, 3000, { role: 'self-time', tail: true })
    expect(reasonOf(tail)).toBe('slow-tail')
    expect(assessed(tail, taking(10, 2000, { role: 'self-time' })).suspects[0].findings).not.toContainEqual(
      expect.objectContaining({ failure: expect.objectContaining({ reason: 'slow-tail' }) }),
    )
  })

  test('weighs a disk that is nearly full far above one that is only fuller', () => {
    const score = (used: number) =>
      assessed({ role: 'disk', reason: 'disk-full', scale: 'utilization', usual: 0.3, now: thrice(used) }).suspects[0]
        ?.score ?? 0
    expect(score(0.97)).toBeGreaterThan(0.35)
    expect(score(0.7)).toBeLessThan(0.1)
  })
})

describe('harm', () => {
  test.each<[string, string | undefined, Row]>([
    ['a third of the requests fail', 'critical', failing(0.33)],
    ['3% fail', 'major', failing(0.03)],
    ['requests take 2 s in place of 50 ms', 'critical', taking(50, 2000)],
    ['they take 200 ms', 'major', taking(50, 200)],
    ['they take 20 ms in place of 2', 'minor', taking(2, 20)],
    ['only the slowest take 5 s', 'major', taking(100, 5000, { tail: true })],
    ['a health check fails', undefined, failing(1, { name: 'GET /healthz' })],
    ['CPU use soars', undefined, { usual: 0.1, now: thrice(4) }],
  ])('when %s, the harm is %s', (_, severity, row) => {
    expect(assessed(row).harm[0]?.severity).toBe(severity)
  })
})
