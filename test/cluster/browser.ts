import { chromium } from 'playwright-core'
import { describe, onTestFinished } from 'vitest'
import { findOnPath } from '../../io/install.js'

const executablePath = findOnPath('chromium', 'chromium-browser', 'google-chrome')
if (!executablePath) {
  if (process.env.CI === 'true') throw new Error('the browser tests need chromium on PATH')
  const rule = '!'.repeat(100)
  process.stderr.write(`\n${rule}\nSKIPPING the browser tests: there is no chromium on PATH\n${rule}\n`)
}

export const describeWithBrowser = describe.skipIf(!executablePath)

/** A page for one test, with what its console has complained of, which includes all that the page's policy blocked. */
export async function openPage(options: object = {}) {
  const browser = await chromium.launch({ executablePath, args: ['--disable-quic', '--disable-sync'] })
  onTestFinished(() => browser.close())
  const page = await browser.newPage(options)
  page.setDefaultTimeout(120_000)
  const complaints: string[] = []
  page.on('console', (message) => message.type() === 'error' && complaints.push(message.text()))
  page.on('pageerror', (error) => complaints.push(error.message))
  return { page, complaints }
}
