import { mkdtempSync, rmSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { pathToFileURL } from 'node:url'
import { expect, it, onTestFinished } from 'vitest'
import { writeHtmlReport } from '../../console/report.js'
import { Config } from '../../schemas/config/config.js'
import { fullDiagnosis } from '../console/diagnosis.js'
import { addHistory } from '../console/history.js'
import { INCIDENT, serveConsole, withToken } from '../console/serve.js'
import { describeWithBrowser, openPage } from './browser.js'

const TOKEN = 'a-token-for-these-tests'
const MARKUP = '"><img src=data:, onerror=alert(1)></script></svg>'
const PATIENTLY = { timeout: 60_000 }
const LOOPBACK = { host: '127.0.0.1', port: 0 }

describeWithBrowser('the console in a browser', () => {
  it('is worked by keyboard, behind a token, while revisions keep coming', async () => {
    const { server, store, finishReflection } = await serveConsole(withToken(TOKEN))
    const { page } = await openPage({ httpCredentials: { username: '', password: TOKEN } })
    await page.goto(await server.listen(LOOPBACK))
    await page.getByRole('link', { name: 'ledger: failing requests' }).press('Enter')
    await page.getByText('Correct', { exact: true }).press('Enter')
    await page.keyboard.press('Tab')
    await page.keyboard.type('orders')
    await store.diagnoses.put({ ...fullDiagnosis('billing'), sequence: 2 })
    await page.getByRole('heading', { name: 'billing: failing requests' }).waitFor()
    await page.keyboard.press('Enter')
    await page.getByText('Reflecting on it').waitFor()
    await page.getByRole('heading', { name: 'orders: unspecified failure' }).waitFor()
    expect(await store.knowledge.feedback('a1b2c3d4e5')).toMatchObject({ sequence: 1, cause: { name: 'orders' } })
    await finishReflection()
    await page.getByText('Reflection finished').waitFor()

    await page.getByText('Correct', { exact: true }).press('Enter')
    await page.getByLabel('Note for next time').fill('not orders either')
    await page.getByRole('button', { name: 'Wrong, cause unknown' }).press('Enter')
    await page.getByText('Marked wrong: it was not orders. not orders either').first().waitFor()

    await page.getByText('Silence', { exact: true }).press('Enter')
    await page.getByRole('button', { name: 'Start the silence' }).press('Enter')
    await page.getByText('billing is silenced').waitFor()
    await page.getByRole('link', { name: 'Silences' }).press('Enter')
    await page.waitForURL('**/silences')
    await page.getByRole('button', { name: 'Lift the silence of billing' }).press('Enter')
    await page.getByText('Nothing is silenced').waitFor()
    await server.close()
    await page.getByText('Offline').waitFor()
  })

  it('fits a phone with 50 services, keeps markup as text, and follows a citation to folded evidence', async () => {
    const { server } = await serveConsole({}, fullDiagnosis(MARKUP, 47))
    const { page, complaints } = await openPage({ viewport: { width: 360, height: 740 }, colorScheme: 'dark' })
    const url = await server.listen(LOOPBACK)
    const overflow = () => page.evaluate(() => document.documentElement.scrollWidth - innerWidth)
    for (const path of ['/', '/status', '/services', '/silences', INCIDENT]) {
      await page.goto(url + path)
      expect([path, await overflow(), await page.locator('img').count()]).toEqual([path, 0, 0])
    }
    expect(await page.locator('h1').textContent()).toBe(`${MARKUP}: failing requests`)
    await page.getByText('Show all 51 components').click()
    expect(await page.locator('#e4').isVisible()).toBe(false)
    await page.locator('#reasoning').getByRole('link', { name: 'e4' }).click()
    await page.locator('#e4').waitFor()
    expect([await overflow(), complaints]).toEqual([0, []])
  })

  it.each([
    ['desktop', { width: 1280, height: 800 }],
    ['phone', { width: 360, height: 740 }],
  ])('on a %s, keeps a refused form through updates, and shows each result in view', async (_, viewport) => {
    const { server, store, clock } = await serveConsole()
    const diagnosis = await addHistory(store)
    const { page } = await openPage({ viewport })
    await page.goto((await server.listen(LOOPBACK)) + INCIDENT)
    const isInView = (text: string) =>
      page
        .getByText(text)
        .first()
        .evaluate((element) => {
          const { top, bottom } = element.getBoundingClientRect()
          return top >= 0 && bottom <= innerHeight
        })
    const impact = await page.locator('#spread .node:visible', { hasText: 'gateway' }).boundingBox()
    expect(impact.x + impact.width).toBeLessThan(viewport.width)

    await page.getByText('Correct', { exact: true }).click()
    await page.getByLabel('Real cause').fill('odrers')
    await page.getByLabel('Note for next time').fill('a bad flag')
    await page.getByRole('button', { name: 'Save the correction' }).click()
    await expect.poll(() => isInView('Did you mean orders?'), PATIENTLY).toBe(true)
    await store.diagnoses.put({ ...diagnosis, sequence: 3, summary: 'Newer figures.' })
    await page.getByText('Newer figures.').waitFor()
    expect(await page.getByLabel('Note for next time').inputValue()).toBe('a bad flag')
    await page.getByLabel('Real cause').fill('orders')
    await page.getByRole('button', { name: 'Save the correction' }).click()
    await expect.poll(() => isInView('Reflecting on it'), PATIENTLY).toBe(true)

    await page.getByText('Silence', { exact: true }).click()
    await page.getByRole('button', { name: 'Start the silence' }).dblclick()
    await expect.poll(() => isInView('orders is silenced'), PATIENTLY).toBe(true)
    expect(await store.silences.active(clock.nowMs)).toHaveLength(1)
  })

  it('opens a report from a file, which loads nothing else', async () => {
    const folder = mkdtempSync(join(tmpdir(), 'faultline-report-'))
    onTestFinished(() => rmSync(folder, { recursive: true }))
    const file = pathToFileURL(join(folder, 'report.html')).href
    await writeHtmlReport(join(folder, 'report.html'), [fullDiagnosis()], Config.parse({}))
    const { page, complaints } = await openPage()
    const requested: string[] = []
    page.on('request', (request) => requested.push(request.url()))
    await page.goto(file)
    expect(await page.locator('.chart').count()).toBe(3)
    expect([requested, complaints]).toEqual([[file], []])
  })
})
