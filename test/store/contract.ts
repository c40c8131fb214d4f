import { execFile } from 'node:child_process'
import { randomBytes } from 'node:crypto'
import { promisify } from 'node:util'
import { expect, test } from 'vitest'
import { emptyCall } from '../../analysis/summaries/empty-rows.js'
import { NO_USAGE } from '../../schemas/model.js'
import { resourceOf } from '../../schemas/resource.js'
import { openStore } from '../../store/store.js'
import { diagnosis, incident, minute, testStore, WINDOW_MS, windows } from '../workflows/scenario.js'

const all = windows({ minutes: 10 })

export interface Engine {
  /** The location of a new, empty store. */
  place(): Promise<string>
  execute(location: string, statement: string): Promise<unknown>
}

/** What every store must do. */
export function storeContract({ place, execute }: Engine) {
  test('windows come back by range, oldest first, apart by environment and kind', async () => {
    const location = await place()
    const writer = await testStore(location)
    for (const window of all.toReversed()) await writer.windows.put(window)
    await writer.windows.put({ ...all[3], environment: 'staging' })
    await writer.windows.put({ ...all[4], lateRecords: 7 }, 'known-good')
    const { windows: read } = await testStore(location)
    expect(await read.between('default', minute(2), minute(5))).toEqual(all.slice(2, 5))
    expect(await read.latest('default', minute(5) + 1, 2)).toEqual(all.slice(3, 5))
    expect(await read.latestEndMs('staging')).toBe(minute(4))
    expect(await read.knownGood('staging')).toEqual([{ ...all[4], lateRecords: 7 }])
  })

  test('a window is handed out as the same object until any connection replaces it', async () => {
    const location = await place()
    const [mine, theirs] = [await testStore(location), await testStore(location)]
    const read = async () => (await mine.windows.latest('default', minute(1), 5))[0]
    await mine.windows.put(all[0])
    expect(await read()).toBe(all[0])
    await theirs.windows.put({ ...all[0], lateRecords: 3 })
    expect((await read()).lateRecords).toBe(3)
    expect(await read()).toBe(await read())
  })

  test('thinning leaves the outlines of the large windows in its range, and all of the others', async () => {
    const { windows: stored } = await testStore(await place())
    const calls = ['web-1', 'web-2'].map((instance) => emptyCall(resourceOf({ service: 'web', instance }), 'db'))
    const line = { service: 'web', namespace: '', cluster: '', instance: '', node: '', template: 'x', traceId: '' }
    const logs = [{ ...line, severity: 9, count: 1, firstUs: 1, sample: randomBytes(250_000).toString('hex') }]
    const written = all.slice(0, 4).map((window, at) => (at === 1 ? window : { ...window, calls, logs }))
    for (const window of written) await stored.put(window)
    await stored.thin('default', minute(1), minute(3))
    const outline = (at: number) => ({
      ...all[at],
      metrics: [],
      operations: [],
      sequences: [],
      logs: [],
      calls: [calls[0]],
    })
    expect(await stored.between('default', 0, minute(4))).toEqual(written.with(2, outline(2)))
    const outlines = []
    for await (const window of stored.outlines('default', minute(3), 1, minute(4))) outlines.push(window)
    expect(outlines).toEqual([outline(2), outline(3)])
  })

  test('a failed transaction leaves nothing', async () => {
    const store = await testStore(await place())
    const failing = store.atomically(async (records) => {
      await records.windows.put(all[0])
      throw new Error('disk full')
    })
    await expect(failing).rejects.toThrow('disk full')
    expect(await store.windows.latest('default', minute(9), 9)).toEqual([])
  })

  test('an incident stays due if it changed while its investigation was being asked for', async () => {
    const { incidents } = await testStore(await place())
    const grown = incident({ checkpointsMs: [minute(32), minute(33)] })
    await incidents.put(incident(), { due: true })
    await incidents.put(grown, { due: false })
    await incidents.clearDue(incident())
    expect(await incidents.due()).toEqual([grown])
    await incidents.clearDue(grown)
    expect(await incidents.due()).toEqual([])
  })

  test('every diagnosis is kept once, and the highest sequence is the latest', async () => {
    const { diagnoses } = await testStore(await place())
    for (const sequence of [2, 1, 2]) await diagnoses.put(diagnosis({ sequence }))
    expect((await diagnoses.history('abc123')).map(({ sequence }) => sequence)).toEqual([1, 2])
    expect(await diagnoses.latest(9)).toEqual([diagnosis({ sequence: 2 })])
    expect(await diagnoses.idsStartingWith('ab', 9)).toEqual(['abc123'])
    expect(await diagnoses.idsStartingWith('a%', 9)).toEqual([])
  })

  test('retention goes by event time, and spares open incidents and those with feedback', async () => {
    const store = await testStore(await place(), { retention: { windows: 2 * WINDOW_MS, incidents: 5 * WINDOW_MS } })
    for (const window of all) await store.windows.put(window)
    await store.windows.put(all[0], 'known-good')
    const resolutions = { old: minute(1), judged: minute(1), recent: minute(8), open: null }
    for (const [id, resolvedAtMs] of Object.entries(resolutions)) {
      await store.incidents.put(incident({ id, startedAtMs: minute(6), resolvedAtMs }), { due: false })
      await store.diagnoses.put(diagnosis({ incidentId: id }))
    }
    const feedback = { schemaVersion: 1, incidentId: 'judged', sequence: 1, givenAtMs: 1, judgement: 'wrong' } as const
    await store.knowledge.putFeedback(feedback)
    await store.prune('default', minute(10))
    expect(await store.windows.between('default', 0, minute(10))).toEqual(all.slice(3))
    expect(await store.windows.knownGood('default')).toHaveLength(1)
    expect((await store.incidents.all()).map(({ id }) => id)).toEqual(['judged', 'open', 'recent'])
    expect(await store.diagnoses.idsStartingWith('', 9)).toEqual(['judged', 'open', 'recent'])
  })

  test('processes that create and write one store at once lose nothing', async () => {
    const location = await place()
    const script = `
    const { openStore } = await import(${JSON.stringify(new URL('../../dist/store/store.js', import.meta.url))})
    const store = await openStore(process.argv[1])
    for (let round = 0; round < 30; round++) {
      await store.atomically(async ({ incidents }) => {
        const before = (await incidents.get('abc123')) ?? ${JSON.stringify(incident({ checkpointsMs: [] }))}
        await incidents.put({ ...before, checkpointsMs: [...before.checkpointsMs, round] }, { due: true })
      })
    }
    await store.close()`
    const write = () => promisify(execFile)(process.execPath, ['--input-type=module', '-e', script, location])
    await Promise.all([write(), write(), write()])
    expect((await (await testStore(location)).incidents.get('abc123'))?.checkpointsMs).toHaveLength(90)
  })

  test('text with a NUL in it is kept whole, and apart from its look-alikes', async () => {
    const store = await testStore(await place())
    const names = ['a', 'a\0b', 'a\0c', 'a\ufdd00b']
    for (const name of names) {
      await store.windows.put({ ...all[0], environment: name })
      await store.incidents.put(incident({ id: name, environment: name, suspects: [name] }), { due: false })
    }
    expect((await store.environments()).map(({ environment }) => environment).sort()).toEqual(names)
    for (const name of names) expect(await store.incidents.latest(name, 9)).toMatchObject([{ suspects: [name] }])
    expect(await store.diagnoses.idsStartingWith('\0', 9)).toEqual([])
  })

  test('silences are found by time, and can be lifted', async () => {
    const { silences } = await testStore(await place())
    await silences.put({
      schemaVersion: 1,
      id: 's1',
      environment: 'default',
      component: 'cart',
      fromMs: minute(1),
      untilMs: minute(5),
    })
    expect(await silences.isSilenced('default', 'cart', minute(2))).toBe(true)
    expect(await silences.lift('s1', minute(3))).toBe(true)
    expect(await silences.active(minute(3))).toEqual([])
  })

  test('only the latest feedback is learned from', async () => {
    const { knowledge } = await testStore(await place())
    const given = (givenAtMs: number) =>
      ({ schemaVersion: 1, incidentId: 'abc123', sequence: 1, givenAtMs, judgement: 'wrong' }) as const
    for (const at of [2, 1]) await knowledge.putFeedback(given(minute(at)))
    await knowledge.learn(given(minute(1)), null)
    expect(await knowledge.feedback('abc123')).toEqual({ ...given(minute(2)), reflected: false })
    await knowledge.learn(given(minute(2)), null)
    expect(await knowledge.feedback('abc123')).toMatchObject({ reflected: true })
  })

  test('tokens are capped across connections, and counted with the open incidents', async () => {
    const location = await place()
    const [mine, theirs] = [await testStore(location), await testStore(location)]
    expect(await mine.figures(minute(0))).toEqual({ openIncidents: 0, tokensInLastHour: 0 })
    const id = await mine.tokens.reserve(70, 100, minute(0) + 0.5)
    expect(await theirs.tokens.reserve(40, 100, minute(1))).toBeUndefined()
    await mine.tokens.settle(id, 50)
    expect(await theirs.tokens.reserve(40, 100, minute(1))).toBeDefined()
    await mine.alertIncidents.put(incident())
    await mine.incidents.put(incident({ id: 'over', resolvedAtMs: minute(40) }), { due: false })
    expect(await theirs.alertIncidents.open()).toEqual([incident()])
    expect(await theirs.alertIncidents.detectedAround('default', minute(39), minute(50))).toMatchObject([
      { id: 'over' },
    ])
    expect(await theirs.figures(minute(2))).toEqual({ openIncidents: 1, tokensInLastHour: 90 })
    expect(await theirs.figures(minute(60.5))).toMatchObject({ tokensInLastHour: 40 })
  })

  test('writers of one SOP each get a version of their own', async () => {
    const { sops } = (await testStore(await place())).knowledge
    const sop = { name: 'ours', title: 'Ours', steps: [], next: [] }
    await Promise.all([1, 2, 3].map((savedAtMs) => sops.add({ savedAtMs, status: 'active', origin: 'a test', sop })))
    expect((await sops.history('ours')).map(({ version }) => version)).toEqual([1, 2, 3])
  })

  test('a sighting and an opinion each replace the last', async () => {
    const { sightings, opinions, incidents } = await testStore(await place())
    await incidents.put(incident(), { due: false })
    for (const count of [1, 2]) {
      await sightings.put('default', { version: 1, throughMs: minute(count), seenAtMs: 0, incidentIds: [] })
      await opinions.put('abc123', {
        ...{
          schemaVersion: 1,
          passes: count,
          usage: NO_USAGE,
          asOf: diagnosis().asOf,
          ruleCause: '',
          unanswered: false,
        },
        ...{ dismissed: [], claims: [], facts: [], steps: [], rejected: [], troubles: [] },
      })
    }
    expect(await sightings.get('default')).toMatchObject({ throughMs: minute(2) })
    expect(await opinions.get('abc123')).toMatchObject({ passes: 2 })
  })

  test('a store from a newer release is refused', async () => {
    const location = await place()
    await testStore(location)
    await execute(location, 'insert into migrations select max(version) + 1 from migrations')
    await expect(openStore(location)).rejects.toThrow(/newer release/)
  })
}
