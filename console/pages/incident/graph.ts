import { Graph, layout } from '@dagrejs/dagre'
import { unique } from '../../../analysis/collections.js'
import { blamed } from '../../../schemas/diagnosis.js'
import { type Content, type Html, html } from '../html.js'
import { badge } from '../parts.js'
import { type Call, type Part, type Spread, spreadOf } from './spread.js'
import { anchor, citations, type IncidentView, withCitations } from './view.js'

/** Past this many services, the first picture has only those that play a part. */
const GLANCE_SERVICES = 14
// Laying out more than this takes seconds, and nobody could read it.
const MAX_SERVICES = 80
const MAX_CALLS = 160
const NAME_CHARACTERS = 26
const CHARACTER_WIDTH = 7.8
const ARROW_LENGTH = 8
const COLUMN = { width: 226, height: 44, step: 56, arc: 74 }
const STAGES: Part[][] = [['cause', 'suspect'], ['on the path', 'affected'], ['impact']]

const LOOKS: Partial<Record<Part, string>> = {
  cause: 'cause',
  suspect: 'cause',
  impact: 'affected',
  affected: 'affected',
}

interface Point {
  x: number
  y: number
}
type Box = Point & { width: number; height: number }

/** Names often differ only at their ends. */
function shortened(name: string): string {
  const letters = [...name]
  return letters.length <= NAME_CHARACTERS ? name : `${letters.slice(0, 14).join('')}…${letters.slice(-11).join('')}`
}

/** From the side of one box to the side of the other, through the gaps that the layout left. */
function drawCall(caller: Box, callee: Box, route: Point[], isOnPath: boolean): Html {
  const way = Math.sign(callee.x - caller.x)
  const start = { x: caller.x + (way * caller.width) / 2, y: caller.y }
  const end = { x: callee.x - way * (callee.width / 2 + ARROW_LENGTH), y: callee.y }
  const stops = [...(route.length > 3 ? route.slice(1, -1).reverse() : []), end]
  const curves = stops.map(({ x, y }, index) => {
    const from = stops[index - 1] ?? start
    return `C${(from.x + x) / 2} ${from.y} ${(from.x + x) / 2} ${y} ${x} ${y}`
  })
  return html`<path class="call ${isOnPath && 'path'}" d="M${start.x} ${start.y}${curves}"/><polygon points="0,4 0,-4 ${way * ARROW_LENGTH},0" transform="translate(${end.x} ${end.y})"/>`
}

function drawService(view: IncidentView, name: string, part: Part | undefined, { x, y, width, height }: Box): Html {
  const shape = html`<g class="node ${part && LOOKS[part]}" transform="translate(${x} ${y})"><title>${name}</title>
    <rect x="${-width / 2}" y="${-height / 2}" width="${width}" height="${height}" rx="8"/>
    <text y="${part ? -2 : 4.5}">${shortened(name)}</text>${part && html`<text class="part" y="13">${part}</text>`}</g>`
  const evidence = view.diagnosis.evidence.find((item) => blamed(item) === name)
  return evidence ? html`<a href="#${anchor(view, evidence.id)}">${shape}</a>` : shape
}

function drawGraph(view: IncidentView, names: string[], { parts, path }: Spread): Html {
  const calls = view.diagnosis.calls
    .filter(({ caller, callee }) => caller !== callee && names.includes(caller) && names.includes(callee))
    .sort((a, b) => Number(path.has(a)) - Number(path.has(b)))
  const drawn = calls.slice(-MAX_CALLS)
  // The layout knows services by number, since it keeps them in plain objects, where "constructor" is taken.
  const idOf = (name: string): string => String(names.indexOf(name))
  const ends = ({ caller, callee }: Call): [string, string] => [idOf(callee), idOf(caller)]
  const graph = new Graph().setGraph({ rankdir: 'LR', nodesep: 12, edgesep: 6, ranksep: 72, marginx: 6, marginy: 6 })
  for (const name of names) {
    const width = Math.round(Math.max(92, 24 + CHARACTER_WIDTH * shortened(name).length))
    graph.setNode(idOf(name), { width, height: parts.has(name) ? 44 : 30 })
  }
  // Callees go on the left, so that the trouble reads from left to right.
  for (const call of drawn) graph.setEdge(...ends(call), { weight: path.has(call) ? 8 : 1 })
  layout(graph)
  const boxOf = (name: string): Box => graph.node(idOf(name))
  const { width, height } = graph.graph()
  return html`<div class="graph" tabindex="0" role="group" aria-label="Service graph"><svg width="${width}" height="${height}" viewBox="0 0 ${width} ${height}">
    ${drawn.map((call) => drawCall(boxOf(call.caller), boxOf(call.callee), graph.edge(...ends(call)).points, path.has(call)))}
    ${names.map((name) => drawService(view, name, parts.get(name), boxOf(name)))}
  </svg></div>${calls.length > drawn.length && html`<small>${drawn.length} of ${calls.length} calls are drawn.</small>`}`
}

/** For a phone: the cause and those that it harmed in one column, with the calls as arcs beside it. */
function drawColumn(view: IncidentView, { parts, path }: Spread): Content {
  const { width, height, step, arc } = COLUMN
  const names = STAGES.flatMap((stage) => [...parts].flatMap(([name, part]) => (stage.includes(part) ? name : [])))
  const yOf = (name: string): number => (names.indexOf(name) + 0.5) * step
  const arcs = [...path]
    .filter(({ caller, callee }) => caller !== callee && names.includes(caller) && names.includes(callee))
    .map(({ caller, callee }) => {
      // A call leaves above the middle of its box and arrives below it.
      const [from, to] = [yOf(caller) - 8, yOf(callee) + 8]
      const out = width + Math.min(arc, 24 + Math.abs(from - to) / 4)
      return html`<path class="call path" d="M${width + 2} ${from}C${out} ${from} ${out} ${to} ${width + 2 + ARROW_LENGTH} ${to}"/><polygon points="0,4 0,-4 ${-ARROW_LENGTH},0" transform="translate(${width + 2 + ARROW_LENGTH} ${to})"/>`
    })
  const boxes = names.map((name) =>
    drawService(view, name, parts.get(name), { x: width / 2 + 2, y: yOf(name), width, height }),
  )
  return (
    names.length > 0 &&
    html`<svg class="column" viewBox="0 0 ${width + arc} ${names.length * step}" role="group" aria-label="From the cause to the impact">${arcs}${boxes}</svg>`
  )
}

function chain(view: IncidentView): Content {
  const links = view.diagnosis.chain.map(
    ({ stage, component, text, evidence }) =>
      html`<li>${badge(stage === 'cause' ? 'bad' : 'warn', stage)}<p><b>${component}</b>: ${withCitations(view, text)}${citations(view, evidence)}</p></li>`,
  )
  return links.length > 0 && html`<ol class="chain">${links}</ol>`
}

export function serviceGraph(view: IncidentView): Content {
  const { calls } = view.diagnosis
  if (calls.length === 0) return view.diagnosis.chain.length > 0 && html`<div class="card">${chain(view)}</div>`
  const spread = spreadOf(view.diagnosis)
  const all = unique([...spread.parts.keys(), ...calls.flatMap(({ caller, callee }) => [caller, callee])])
  const most = all.slice(0, MAX_SERVICES)
  const first = all.length > GLANCE_SERVICES && spread.parts.size ? most.slice(0, spread.parts.size) : most
  const extent = most.length < all.length ? `${most.length} of ${all.length}` : `all ${all.length}`
  return html`<div class="card stack">
    <div class="spread">
      <figure>
        ${drawColumn(view, spread)}${drawGraph(view, first, spread)}
        <figcaption><small>Arrows are calls. ${spread.path.size > 0 && 'The trouble spread back along the red ones.'}</small></figcaption>
      </figure>
      ${chain(view)}
    </div>
    ${first.length < all.length && html`<details id="${anchor(view, 'all-services')}"><summary>Show ${extent} components</summary>${drawGraph(view, most, spread)}</details>`}
  </div>`
}
