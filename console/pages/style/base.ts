import { source } from '../html.js'

export const BASE_STYLE = source`
:root {
  color-scheme: light dark;
  --page: #f5f6f8; --card: #fff; --sunken: #f0f2f5; --line: #dde1e7; --edge: #a3acba;
  --text: #161b26; --muted: #566072; --accent: #2454d3; --on-accent: #fff;
  --bad: #be2318; --bad-wash: #fdecea; --warn: #965006; --warn-wash: #fdf3dc; --good: #0a7041; --good-wash: #e2f6ea;
  --mono: ui-monospace, SFMono-Regular, Menlo, Consolas, "Liberation Mono", monospace;
}
@media screen and (prefers-color-scheme: dark) {
  :root {
    --page: #0d1017; --card: #161a23; --sunken: #1e232f; --line: #2a3140; --edge: #5a667c;
    --text: #e8ebf1; --muted: #9da7b9; --accent: #86a9ff; --on-accent: #0d1017;
    --bad: #ff8a80; --bad-wash: #381c1e; --warn: #f3bb58; --warn-wash: #342915; --good: #62d398; --good-wash: #142e23;
  }
}
* { box-sizing: border-box }
body {
  margin: 0; background: var(--page); color: var(--text); overflow-wrap: anywhere;
  font: 15px/1.5 system-ui, -apple-system, "Segoe UI", Roboto, "Helvetica Neue", Arial, sans-serif;
}
main, .masthead > div { max-width: 1200px; margin: 0 auto; padding: 0 24px }
main { padding-block: 24px 64px }
h1, h2, h3, p, ol, ul, dl, dd, figure, pre { margin: 0 }
h1 { font-size: 28px; line-height: 1.2; letter-spacing: -.02em }
h2 { font-size: 18px; letter-spacing: -.01em }
h3 { font-size: 15px }
section { margin-top: 32px; display: grid; gap: 12px; grid-template-columns: minmax(0, 1fr) }
a { color: var(--accent); text-underline-offset: 2px }
code, pre { font: 13px/1.5 var(--mono) }
pre { white-space: pre-wrap; background: var(--sunken); border-radius: 6px; padding: 8px 10px }
time { font-variant-numeric: tabular-nums }
summary { cursor: pointer; color: var(--accent); width: fit-content }
details[open] > summary { margin-bottom: 12px }
[id] { scroll-margin-top: 16px }
:focus-visible { outline: 2px solid var(--accent); outline-offset: 2px }
.skip { position: absolute; left: 8px; top: -60px; padding: 8px 12px; background: var(--card) }
.skip:focus { top: 8px }
.muted, small { color: var(--muted) }
small { font-size: 13px }
.row { display: flex; flex-wrap: wrap; align-items: center; gap: 8px }
.stack { display: grid; gap: 12px; align-content: start; grid-template-columns: minmax(0, 1fr) }
.card { background: var(--card); border: 1px solid var(--line); border-radius: 10px; padding: 16px }
.label, dt, th { font-size: 12px; font-weight: 600; letter-spacing: .04em; text-transform: uppercase; color: var(--muted) }

.masthead { background: var(--card); border-bottom: 1px solid var(--line) }
.masthead > div { display: flex; align-items: center; gap: 24px; height: 52px; white-space: nowrap }
.brand { display: flex; align-items: center; gap: 8px; font-weight: 700; font-size: 16px }
.brand svg { width: 24px; height: 24px }
.masthead nav { display: flex; gap: 20px; height: 100%; margin-right: auto }
.masthead nav a { display: flex; align-items: center; color: var(--muted); text-decoration: none; font-weight: 500 }
.masthead nav a[aria-current] { color: var(--text); box-shadow: 0 -2px var(--accent) inset }

.bad { color: var(--bad); background: var(--bad-wash) }
.warn { color: var(--warn); background: var(--warn-wash) }
.good { color: var(--good); background: var(--good-wash) }
.quiet { color: var(--muted); background: var(--sunken) }
.badge { display: inline-block; padding: 1px 9px; border-radius: 12px; font-size: 12.5px; font-weight: 600 }
.badge::first-letter { text-transform: uppercase }
.notice { padding: 10px 14px; border-radius: 8px }
.notice a { color: inherit }
.bar { display: block; width: 100%; max-width: 140px; height: 6px; border-radius: 3px; fill: var(--line); margin-top: 6px }
.bar .filled { fill: var(--accent) }

table.card { width: 100%; padding: 0; border-spacing: 0 }
th, td { padding: 10px 16px; text-align: left; vertical-align: top }
th { white-space: nowrap }
td { border-top: 1px solid var(--line); overflow-wrap: break-word }
td > div { max-width: 60ch }
td time { white-space: nowrap }

@media (max-width: 720px) {
  main, .masthead > div { padding-inline: 12px }
  main { padding-top: 12px }
  .masthead > div, .masthead nav { gap: 14px }
  h1 { font-size: 22px }
  thead { display: none }
  table, tbody, tr { display: block }
  tr { padding: 8px 0 }
  tr + tr { border-top: 1px solid var(--line) }
  td { display: grid; grid-template-columns: 96px minmax(0, 1fr); gap: 8px; padding: 3px 14px; border: 0 }
  td::before { content: attr(data-label); color: var(--muted); font-size: 13px }
  td time { white-space: normal }
}
@media print {
  .card { break-inside: avoid }
}
`
