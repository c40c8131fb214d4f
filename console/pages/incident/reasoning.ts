import { blamed, type Step } from '../../../schemas/diagnosis.js'
import { capitalized, percentage } from '../format.js'
import { type Content, html } from '../html.js'
import { table } from '../parts.js'
import { anchor, citations, type IncidentView, withCitations } from './view.js'

const AGENTS = new Map([
  ['onset', 'Anomaly Sentinel'],
  ['sop', 'SOP'],
  ['diagnoser', 'Failure Diagnoser'],
  ['detective', 'Root Detective'],
])

const agentName = (agent: string): string => AGENTS.get(agent) ?? capitalized(agent)

export function alternatives(view: IncidentView): Content {
  const { causes, ruledOut } = view.diagnosis
  const open = causes.slice(1).filter((cause) => !ruledOut.some(({ component }) => component === cause.component))
  return table(
    ['Candidate', 'Failure', 'Confidence', 'Evidence'],
    open.map((cause) => [
      html`<b>${blamed(cause)}</b>`,
      cause.type,
      percentage(cause.confidence),
      citations(view, cause.evidence),
    ]),
  )
}

export function ruledOut(view: IncidentView): Content {
  const rows = view.diagnosis.ruledOut.map(({ component, reason, evidence }) => [
    html`<b>${component}</b>`,
    withCitations(view, reason),
    citations(view, evidence),
  ])
  const dismissed = (view.diagnosis.dismissed ?? [])
    .filter((name) => !view.diagnosis.ruledOut.some(({ component }) => component === name))
    .map((name) => [html`<b>${name}</b>`, 'a person said that it was not the cause', ''])
  return table(['Candidate', 'Why not', 'Evidence'], [...dismissed, ...rows])
}

/** The SOP flow's many steps are folded into one row, where the first of them stood. */
export function reasoning(view: IncidentView): Content {
  const { steps } = view.diagnosis
  const said = ({ action, observation, modelAsOf }: Step): Content =>
    html`<div><small>${withCitations(view, action)}${modelAsOf && ", in the model's words"}</small><p>${withCitations(view, observation)}</p></div>`
  const flow = steps.filter((step) => step.flow)
  const rows = steps.map((step) => {
    if (!step.flow) return html`<li><b>${agentName(step.agent)}</b>${said(step)}</li>`
    return (
      step === flow[0] &&
      html`<li><b>SOP flow</b><details id="${anchor(view, 'sop-flow')}"><summary>Show its steps (${flow.length})</summary><ol class="steps">${flow.map((one) => html`<li>${said(one)}</li>`)}</ol></details></li>`
    )
  })
  return rows.length > 0 && html`<ol class="card steps">${rows}</ol>`
}

export function rejectedClaims(view: IncidentView): Content {
  const rows = (view.diagnosis.rejected ?? []).map(({ agent, claim, reason }) => [
    html`<b>${agentName(agent)}</b>`,
    withCitations(view, claim),
    withCitations(view, reason),
  ])
  return table(['Agent', 'Claim', 'Why not'], rows)
}

export function limits({ diagnosis: { missing, degraded } }: IncidentView): Content {
  const items = [...degraded, ...missing].map((text) => html`<li>${text}</li>`)
  return items.length > 0 && html`<ul class="card plain">${items}</ul>`
}
