// `npm test` makes one short run. `npm run test:faults` makes twenty, each with faults drawn by its seed; FAULT_SEEDS=7 repeats one.
import { setTimeout as sleep } from 'node:timers/promises'
import { afterAll, describe, expect, it } from 'vitest'
import { partitionOfEnvironment } from '../../../streams/pipeline/sentinel-shares.js'
import { skipOrFail } from '../../skipping.js'
import { FAULTS, ROLES, seeded } from './faults.js'
import { until } from './fleet.js'
import { startServers } from './servers.js'
import { ENVIRONMENTS, sampleSlices, startTrial } from './trial.js'

const SHORT_RUN = [
  'kill the summarizer',
  'kill the sentinel',
  'kill the worker',
  'restart the database',
  'add a summarizer',
  'repeat messages',
]
const SENTINELS = 3
const FAULTS_IN_A_RUN = 5
/** Each blow comes after this many slices, which close at least one window. */
const SLICES_IN_FLIGHT = 4
const MAX_BLOW_DELAY_MS = 600

const [first = 0, last = first] = process.env.FAULT_SEEDS?.split('-').map(Number) ?? []
const seeds = Array.from({ length: last - first + 1 }, (_, index) => first + index)

function drawFaults(seed: number) {
  if (seed === 0) return SHORT_RUN
  const random = seeded(-seed)
  const left = Object.keys(FAULTS)
  return Array.from({ length: FAULTS_IN_A_RUN }, () => left.splice(random(left.length), 1)[0])
}

const servers = await startServers().catch(skipOrFail)
afterAll(() => servers?.stop())
const slices = await sampleSlices()

describe.skipIf(!servers)('under faults', () => {
  let undisturbed: unknown

  it('an undisturbed run in one process finds incidents', async () => {
    const trial = await startTrial(servers, 1)
    trial.fleet.start(ROLES.join())
    await trial.send(slices)
    const outcome = await trial.outcome(ROLES.join())
    expect(outcome.diagnoses.filter(({ causes }) => causes.length > 0)).not.toEqual([])
    expect(outcome.deadLetters).toBe(0)
    expect(outcome.withMetrics).toEqual([ENVIRONMENTS[0]])
    expect(new Set(ENVIRONMENTS.map((name) => partitionOfEnvironment(name, SENTINELS))).size).toBe(SENTINELS)
    undisturbed = outcome
  })

  it.for(seeds.map((seed) => ({ seed, names: drawFaults(seed) })))(
    'seed $seed, with three sentinels, changes no window, incident or cause',
    async ({ seed, names }) => {
      console.info(`seed ${seed}: ${names.join(', ')}`)
      const random = seeded(seed)
      const trial = await startTrial(servers, SENTINELS)
      const { fleet } = trial
      for (const role of ROLES) fleet.start(role)
      while (fleet.count('sentinel') < SENTINELS) fleet.start('sentinel')

      const spare = slices.length - names.length * SLICES_IN_FLIGHT
      const plan = names.map((name) => ({ name, quiet: random(spare + 1), order: random(1000) }))
      plan.sort((a, b) => a.quiet - b.quiet || a.order - b.order)
      let sent = 0
      for (const [index, { name, quiet }] of plan.entries()) {
        const from = quiet + index * SLICES_IN_FLIGHT
        await trial.send(slices.slice(sent, from))
        await fleet.ready()
        const strike = await FAULTS[name].prepare(trial, random)
        sent = from + SLICES_IN_FLIGHT
        await trial.send(slices.slice(from, sent))
        if (FAULTS[name].downstream) await until(trial.windowsStored)
        // Small delays are the likeliest, for most work is over soon.
        await sleep(random(1 + random(MAX_BLOW_DELAY_MS)))
        fleet.journal.push(`${new Date().toISOString()} ---- ${name}, after slice ${sent} of ${slices.length}`)
        await strike()
      }
      await trial.send(slices.slice(sent))

      expect(await trial.outcome('console')).toEqual(undisturbed)
      expect(new Set(await fleet.endAll('SIGTERM'))).toEqual(new Set([0]))
      expect(
        fleet.journal.filter((line) => !/^\S+ (----|\{)/.test(line)),
        'lines that are not JSON',
      ).toEqual([])
    },
  )
})
