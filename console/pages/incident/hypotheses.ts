import { describeHypothesis, IN_ITS_WORDS } from '../../../activities/agents/wording.js'
import type { Hypothesis } from '../../../schemas/diagnosis.js'
import { timeOfDay } from '../format.js'
import { type Content, type Html, html } from '../html.js'
import { anchor, citations, type IncidentView, withCitations } from './view.js'

function hypothesisCard(view: IncidentView, hypothesis: Hypothesis): Html {
  const { explanation, evidence, startedAt, asOf } = hypothesis
  const facts = view.diagnosis.evidence.filter(({ id }) => evidence.includes(id))
  return html`<article class="card stack">
    <h3>${describeHypothesis(hypothesis)}</h3>
    ${explanation && html`<p><small>${IN_ITS_WORDS}:</small> <q>${withCitations(view, explanation)}</q></p>`}
    <ul class="plain">${facts.map(({ id, text }) => html`<li>${text}${citations(view, [id])}</li>`)}</ul>
    <small>The Reviewer checked this evidence. Since ${timeOfDay(startedAt)}, from telemetry up to ${timeOfDay(asOf)}.</small>
  </article>`
}

export function hypothesisCards(view: IncidentView): Content {
  const { hypotheses } = view.diagnosis
  return hypotheses && html`<div class="stack">${hypotheses.map((one) => hypothesisCard(view, one))}</div>`
}

/** For the first screen, unless a person has already settled it. */
export function secondOpinionNotice(view: IncidentView): Content {
  const { hypotheses: [first] = [], correction } = view.diagnosis
  if (first?.standing !== 'differs' || correction) return false
  return html`<p class="notice warn">${describeHypothesis(first)}. <a href="#${anchor(view, 'hypotheses')}">See why</a></p>`
}
