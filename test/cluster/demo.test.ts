import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { existsSync } from 'node:fs'
import { expect, it, onTestFinished } from 'vitest'
import { describeWithBrowser, openPage } from './browser.js'
import { eventually } from './installation.js'
import { describeWithCluster } from './services.js'

describeWithCluster('the demo', () => {
  describeWithBrowser('in a browser', () => {
    it('shows the fault with its cause, learns from a confirmation, and stops on Ctrl-C', async () => {
      // In a process group of its own, all of which gets the signal, as from a terminal.
      const demo = spawn(process.execPath, ['dist/cli/main.js', 'demo'], { detached: true })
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
      await page.locator('.node.cause', { hasText: 'payments' }).first().waitFor()
      await page.locator('.chart').first().waitFor()
      await page.getByRole('button', { name: 'Confirm payments' }).click()
      await page.getByText('Reflection finished: similar incidents will cite this one').waitFor()
      const feedback = await (await fetch(`${page.url().replace('/incidents', '/api/incidents')}/feedback`)).json()
      expect(feedback).toMatchObject({ judgement: 'confirmed', cause: { name: 'payments' }, reflected: true })
      expect(complaints).toEqual([])

      process.kill(-demo.pid, 'SIGINT')
      expect((await exited)[0], output).toBe(0)
      expect(existsSync(home)).toBe(false)
      await expect(fetch(url)).rejects.toThrow()
    }, 400_000)
  })
})
