import { source } from '../html.js'

export const INCIDENT_STYLE = source`
.incident + .incident, section + .incident { margin-top: 56px }
.headline { display: grid; grid-template-columns: repeat(2, minmax(0, 1fr)); padding: 0; overflow: hidden }
.headline > div { padding: 22px 24px }
.headline .summary { font-size: 16px }
.next { border-left: 1px solid var(--line) }
.next:not(:has(*)) { display: none }
.next * + h2 { margin-top: 10px }
.excerpt { max-height: 94px; overflow-y: auto }
.next ol { padding-left: 20px; display: grid; gap: 8px }
.next li::marker { color: var(--accent); font-weight: 700 }
.facts { display: grid; grid-template-columns: repeat(3, minmax(0, 1fr)); gap: 16px; margin-top: 6px }
.facts strong { display: block; font-size: 20px; letter-spacing: -.01em }
.facts small { display: block }
.cite {
  font: 600 12px var(--mono); padding: 2px 6px; border-radius: 5px; background: var(--sunken);
  text-decoration: none; white-space: nowrap;
}
a.cite:hover { background: var(--accent); color: var(--on-accent) }

.spread { display: flex; flex-wrap: wrap; align-items: center; gap: 16px 32px }
.spread figure { flex: 1 1 auto; min-width: 0 }
.spread figcaption { margin-top: 6px; text-align: center }
.spread .chain { flex: 1 1 420px }
.graph { overflow-x: auto }
.graph > svg { display: block; margin: auto; font-size: 13px }
.call { fill: none; stroke: var(--edge); stroke-width: 1.2 }
.call + polygon { fill: var(--edge) }
.call.path { stroke: var(--bad); stroke-width: 2.2 }
.call.path + polygon { fill: var(--bad) }
.node rect { fill: var(--card); stroke: var(--edge) }
.node text { fill: var(--text); text-anchor: middle; font-weight: 600 }
.node .part { fill: var(--muted); font-size: 11px; font-weight: 400 }
.node.cause rect { fill: var(--bad-wash); stroke: var(--bad); stroke-width: 2.2 }
.node.cause .part { fill: var(--bad); font-weight: 600 }
.node.affected rect { fill: var(--warn-wash); stroke: var(--warn) }
.node.affected .part { fill: var(--warn) }
.graph a { text-decoration: none }
.chain { list-style: none; padding: 0; display: grid; gap: 8px }
.chain li { display: grid; grid-template-columns: 120px minmax(0, 1fr); justify-items: start; align-items: start }

.exhibits { display: grid; gap: 12px; grid-template-columns: repeat(auto-fill, minmax(min(340px, 100%), 1fr)) }
.exhibit { display: grid; grid-row: span 3; grid-template: subgrid / minmax(0, 1fr); gap: 8px }
.exhibit .stack { gap: 8px }
.exhibit:target { border-color: var(--accent); box-shadow: 0 0 0 2px var(--accent) }
.exhibit footer { align-self: end; font-size: 13px; gap: 2px 14px }
.chart { width: 100%; max-width: 460px; font-size: 11px; fill: var(--muted) }
.chart .grid { stroke: var(--line) }
.chart .after { fill: var(--bad-wash); opacity: .7 }
.chart .onset { stroke: var(--bad) }
.chart text.onset { stroke: none; fill: var(--bad) }
.chart .baseline { stroke: var(--muted); stroke-dasharray: 4 4 }
.chart .readings { fill: none; stroke: var(--accent); stroke-width: 2; stroke-linejoin: round; stroke-linecap: round }
.chart .end { text-anchor: end }

.steps { list-style: none; padding-block: 4px }
.steps li { display: grid; grid-template-columns: 170px minmax(0, 1fr); gap: 2px 16px; padding: 10px 0 }
.steps .steps { padding: 0 }
.steps .steps li { display: block }
.steps li + li { border-top: 1px solid var(--line) }
.plain { padding-left: 34px }

@media (max-width: 860px) {
  .headline { grid-template-columns: minmax(0, 1fr) }
  .headline > div { padding: 16px }
  .headline .summary { font-size: 15px }
  .next { border-left: 0; border-top: 1px solid var(--line) }
  .facts { gap: 10px }
  .facts strong { font-size: 16px }
  .steps li, .chain li { grid-template-columns: minmax(0, 1fr) }
}
`
