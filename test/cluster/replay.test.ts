import { readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { Client, Connection } from '@temporalio/client'
import { expect, it, onTestFinished } from 'vitest'
import { scriptedServer } from '../model/scripted-server.js'
import { eventually, installation, parseLines, SAMPLE } from './installation.js'
import { describeWithCluster, temporalAddress } from './services.js'

describeWithCluster('replay --cluster', () => {
  it('gives the offline diagnoses with one partition, and then again with four', async () => {
    const { faultline, home, kafka, prefix } = await installation()
    const path = join(home, 'config.yaml')
    const settings = JSON.parse(readFileSync(path, 'utf8'))
    const offline = parseLines((await faultline('replay', SAMPLE, '--json')).stdout)
    expect(offline.length).toBeGreaterThan(0)
    for (const partitions of [1, 4]) {
      writeFileSync(path, JSON.stringify({ ...settings, kafka: { ...settings.kafka, partitions } }))
      const { stdout, stderr } = await faultline('replay', SAMPLE, '--json', '--cluster')
      expect(stderr).toBe('')
      // How many were published on the way depends on how far the worker lagged.
      expect(parseLines(stdout)).toEqual(offline.map((diagnosis) => ({ ...diagnosis, sequence: expect.any(Number) })))
    }
    expect((await kafka.topics()).filter((topic) => topic.startsWith(prefix))).toEqual([])
  })

  it('leaves no workflow open when it is interrupted', async () => {
    const { faultline, home, prefix } = await installation({ partitions: 1 })
    // A model that never answers keeps the first investigation open.
    const { baseUrl, calls } = await scriptedServer(() => 'hang')
    const path = join(home, 'config.yaml')
    writeFileSync(path, JSON.stringify({ ...JSON.parse(readFileSync(path, 'utf8')), model: { name: 'm', baseUrl } }))
    const replay = faultline('replay', SAMPLE, '--cluster')
    await eventually(() => expect(calls).not.toEqual([]))
    replay.child.kill('SIGINT')
    await expect(replay).rejects.toThrow('stopped by SIGINT')

    const connection = await Connection.connect({ address: temporalAddress })
    onTestFinished(() => connection.close())
    await eventually(async () => {
      const states = new Set<string>()
      const query = `WorkflowId STARTS_WITH "${prefix}"`
      for await (const { status } of new Client({ connection }).workflow.list({ query })) states.add(status.name)
      expect([...states]).toEqual(['TERMINATED'])
    })
  })
})
