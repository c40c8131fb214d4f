import { htmlDocument, LIVE_SCRIPT } from './document.js'
import { capitalized } from './format.js'
import { type Content, html } from './html.js'

const TABS = { Incidents: '/', Services: '/services', Silences: '/silences', Status: '/status' }

interface Frame {
  tab?: keyof typeof TABS
  title: string
  /** The page's own address, where it may also be the answer to a form that was posted elsewhere. */
  path?: string
}

/** A page of the running console. */
export function framed({ tab, title, path }: Frame, main: Content): string {
  const tabs = Object.entries(TABS).map(
    ([name, href]) => html`<a href="${href}" ${name === tab && html`aria-current="page"`}>${name}</a>`,
  )
  const masthead = html`<nav>${tabs}</nav><span id="connection" role="status" data-path="${path}"></span>`
  return htmlDocument({ title, masthead, main, script: LIVE_SCRIPT })
}

export function errorPage(message: string): string {
  const sentence = capitalized(message).replace(/(?<![.?])$/, '.')
  const main = html`<div class="card empty"><h1>That did not work</h1><p>${sentence}</p><a href="/">See all incidents</a></div>`
  return framed({ title: 'Error' }, main)
}
