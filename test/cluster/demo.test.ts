import { spawn } from 'node:child_process'
import { randomUUID } from 'node:crypto'
import { once } from 'node:events'
import { existsSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect, it, onTestFinished } from 'vitest'
import { parse } from 'yaml'
import { Config } from '../../schemas/config/config.js'
import { KafkaConnection } from '../../streams/kafka/connection.js'
import { readTopic } from '../../streams/kafka/read-range.js'
import { enrichedAlertFormat } from '../../streams/pipeline/public-topics.js'
import { describeWithBrowser, openPage } from './browser.js'
import { eventually } from './installation.js'
import { describeWithCluster } from './services.js'

describeWithCluster('the demo', () => {
  describeWithBrowser('in a browser', () => {
    it('shows the fault with its cause, learns from a confirmation, enriches an alert, and stops on Ctrl-C', async () => {
      // A setting of the user's, which the demo must ignore. This one would keep it from starting.
      const env = { ...process.env, FAULTLINE__WINDOW: 'never' }
      // In a process group of its own, all of which gets the signal, as from a terminal.
      const demo = spawn(process.execPath, ['dist/cli/main.js', 'demo'], { detached: true, env })
      const exited = once(demo, 'exit')
      onTestFinished(async () => {
        demo.kill()
        await exited
      })
      let output = ''
      for (const stream of [demo.stdout, demo.stderr]) stream.on('data', (text) => (output += text))
      const printed = (pattern: RegExp) =>
        eventually(() => {
          expect(output).toMatch(pattern)
          return pattern.exec(output)[1]
        })
      const home = await printed(/Faultline in (.+?)\. The first/)
      const url = await printed(/console is at (\S+)\n/)

      const { page, complaints } = await openPage()
      await page.goto(url)
      await printed(/Switched on the ("errors") fault/)
      // A busy machine may cause other incidents. This one must come without a reload.
      await page
        .getByRole('link', { name: /^payments: / })
        .first()
        .click()
      await page.locator('.node.cause:visible', { hasText: 'payments' }).first().waitFor()
      await page.locator('.chart').first().waitFor()
      await page.getByRole('button', { name: 'Confirm payments' }).click()
      await page.getByText('Reflection finished: similar incidents will cite this one').waitFor()
      const feedback = await (await fetch(`${url}/api${new URL(page.url()).pathname}/feedback`)).json()
      expect(feedback).toMatchObject({ judgement: 'confirmed', cause: { name: 'payments' }, reflected: true })

      await printed(/alert about (storefront) was enriched/)
      const enriched = await eventually(async () => {
        const [alert] = await (await fetch(`${url}/api/alerts`)).json()
        expect(alert).toMatchObject({ component: 'storefront', cause: expect.anything() })
        return alert
      })
      const kafka = await KafkaConnection.open(
        Config.parse(parse(readFileSync(join(home, 'config.yaml'), 'utf8'))).kafka,
      )
      await eventually(async () => {
        const messages = await readTopic(kafka, 'faultline.enriched-alerts', randomUUID())
        expect(messages.map(enrichedAlertFormat.read)).toContainEqual(enriched)
      }).finally(() => kafka.close())
      await page.goto(enriched.link)
      await page.getByText('CustomersAffected', { exact: true }).waitFor()
      expect(complaints).toEqual([])

      process.kill(-demo.pid, 'SIGINT')
      expect((await exited)[0], output).toBe(0)
      expect(existsSync(home)).toBe(false)
      await expect(fetch(url)).rejects.toThrow()
    }, 400_000)
  })
})
