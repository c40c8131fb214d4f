import { expect, it } from 'vitest'
import { installation, parseLines, SAMPLE } from './installation.js'
import { describeWithCluster } from './services.js'

describeWithCluster('replay --cluster', () => {
  it.each([1, 4])('gives the offline diagnoses with %i partitions, twice in a row', async (partitions) => {
    const { faultline, kafka, prefix } = await installation({ partitions })
    const offline = parseLines((await faultline('replay', SAMPLE, '--json')).stdout)
    expect(offline.length).toBeGreaterThan(0)
    for (const _ of ['first', 'second']) {
      const { stdout, stderr } = await faultline('replay', SAMPLE, '--json', '--cluster')
      expect(stderr).toBe('')
      // How many were published on the way depends on how far the worker lagged.
      expect(parseLines(stdout)).toEqual(offline.map((diagnosis) => ({ ...diagnosis, sequence: expect.any(Number) })))
    }
    expect((await kafka.topics()).filter((topic) => topic.startsWith(prefix))).toEqual([])
  })
})
