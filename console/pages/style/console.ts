import { source } from '../html.js'

export const CONSOLE_STYLE = source`
button, input, select, .menu > summary {
  font: inherit; color: var(--text); background: var(--card); border: 1px solid var(--edge); border-radius: 8px;
  min-height: 40px; padding: 7px 14px;
}
button, .menu > summary { cursor: pointer; font-weight: 600; list-style: none }
button:hover, .menu > summary:hover, .menu[open] > summary { background: var(--sunken) }
button.primary { background: var(--accent); border-color: var(--accent); color: var(--on-accent) }
button.primary:hover { filter: brightness(1.1) }
.notice button, td button { min-height: 30px; padding: 2px 12px }
.notice.row { justify-content: space-between }
.fields { display: flex; flex-wrap: wrap; align-items: end; gap: 12px }
.fields label { display: grid; flex: 1 1 200px; gap: 4px; font-size: 13px; color: var(--muted) }
.fields input, .fields select { width: 100%; font-size: 16px; padding-inline: 10px }
.buttons { position: relative; margin-top: 12px }
.buttons > a { margin-left: auto; font-size: 14px }
.menu[open] > summary { margin: 0 }
.menu > form { position: absolute; inset: calc(100% + 8px) 0 auto; z-index: 1; border-radius: 10px; box-shadow: 0 12px 32px #0004 }
#outcome:not(:empty) { margin-top: 12px }
#outcome .ago::before { content: "(" }
#outcome .ago::after { content: ")" }

.empty { display: grid; gap: 8px; justify-items: center; padding: 48px 16px; text-align: center }
.facts.wide { grid-template-columns: repeat(auto-fit, minmax(140px, 1fr)) }
#incidents h2.label { margin-top: 12px }
.incidents { list-style: none; padding: 0; overflow: hidden }
.incidents li { position: relative; display: grid; grid-template-columns: minmax(0, 1fr) 140px 210px; gap: 6px 24px; padding: 14px 16px }
.incidents li + li { border-top: 1px solid var(--line) }
.incidents li:hover { background: var(--sunken) }
.incidents small { display: block }
.incidents a { color: var(--text); font-size: 16px; font-weight: 650; text-decoration: none }
.incidents a::after { content: ""; position: absolute; inset: 0 }

@media (max-width: 860px) {
  .incidents li { grid-template-columns: auto auto }
  .incidents li > div { grid-column: 1 / -1 }
  .incidents li > p:last-child { text-align: right }
}
@media (max-width: 440px) {
  .masthead:has(nav) .brand span { display: none }
  .buttons > a { margin-left: 0 }
  .buttons button, .menu > summary { padding-inline: 11px }
}
`
