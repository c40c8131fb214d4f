import { createHash } from 'node:crypto'
import { asset, type Content, type Html, html } from './html.js'

export const LIVE_SCRIPT = asset('live.js')
const STYLE = html`${['base.css', 'incident.css', 'console.css'].map(asset)}`
const MARK = html`<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 24 24" aria-hidden="true"><rect width="24" height="24" rx="6" fill="#d92d20"/><path d="M4 13h4l2.5-7 3.5 12 2-5h4" fill="none" stroke="#fff" stroke-width="2" stroke-linecap="round" stroke-linejoin="round"/></svg>`

const hashOf = (code: Html): string => `'sha256-${createHash('sha256').update(code.text).digest('base64')}'`

/** Allows the page's own style sheet and script, and loads nothing from anywhere. */
export function contentPolicy(script?: Html): string {
  const served = script ? `script-src ${hashOf(script)}; connect-src 'self'; form-action 'self'` : "form-action 'none'"
  return `default-src 'none'; base-uri 'none'; img-src data:; style-src ${hashOf(STYLE)}; ${served}`
}

interface DocumentParts {
  title: string
  /** Beside the product's name. */
  masthead: Content
  main: Content
  script?: Html
}

export function htmlDocument({ title, masthead, main, script }: DocumentParts): string {
  return html`<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="${contentPolicy(script)}">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta name="referrer" content="same-origin">
<title>${title} · Faultline</title>
<link rel="icon" href="data:image/svg+xml,${encodeURIComponent(MARK.text)}">
<style>${STYLE}</style>
</head>
<body>
<a class="skip" href="#main">Skip to content</a>
<header class="masthead"><div><span class="brand">${MARK}<span>Faultline</span></span>${masthead}</div></header>
<main id="main">${main}</main>
${script && html`<script type="module">${script}</script>`}
</body>
</html>
`.text
}
