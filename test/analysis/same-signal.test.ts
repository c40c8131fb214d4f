import { expect, it } from 'vitest'
import { Directory } from '../../analysis/entities/directory.js'
import { isSameSignal } from '../../analysis/signals/same-signal.js'
import { Sheet } from '../../analysis/signals/sheet.js'

it('tells signals apart by every field that a sheet writes, and takes a stored copy for the same', () => {
  const sheet = new Sheet({ startMs: 0, endMs: 60_000 }, new Directory())
  const step = { after: 'lock', next: 'charge' }
  sheet.add(
    { modality: 'trace', entity: 'cart', role: 'errors', name: 'pay', scale: 'share', unit: '', step },
    { value: 1, count: 1 },
  )
  const [{ signal }] = sheet.observations
  expect(isSameSignal(signal, JSON.parse(JSON.stringify(signal)))).toBe(true)
  const changes = [
    ...Object.keys(signal).map((field) => ({ [field]: 'other' })),
    { step: { ...step, after: '' } },
    { step: { ...step, next: '' } },
  ]
  expect(changes.filter((change) => isSameSignal(signal, { ...signal, ...change }))).toEqual([])
})
