import { htmlDocument, LIVE_SCRIPT } from './document.js'
import { capitalized } from './format.js'
import { type Content, html } from './html.js'

const TABS = { Incidents: '/', Silences: '/silences', Status: '/status' }

/** A page of the running console. */
export function framed(tab: keyof typeof TABS | undefined, title: string, main: Content): string {
  const tabs = Object.entries(TABS).map(
    ([name, path]) => html`<a href="${path}" ${name === tab && html`aria-current="page"`}>${name}</a>`,
  )
  const masthead = html`<nav>${tabs}</nav><span id="connection" role="status"></span>`
  return htmlDocument({ title, masthead, main, script: LIVE_SCRIPT })
}

export function errorPage(message: string): string {
  const main = html`<div class="card empty"><h1>That did not work</h1><p>${capitalized(message)}.</p><a href="/">See all incidents</a></div>`
  return framed(undefined, 'Error', main)
}
