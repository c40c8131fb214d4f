import { IN_ITS_WORDS } from '../../../activities/agents/wording.js'
import { blamed, type Diagnosis } from '../../../schemas/diagnosis.js'
import { RULES } from '../../../schemas/model.js'
import type { Answer } from '../../../schemas/question.js'
import { moment, timeOfDay } from '../format.js'
import { type RefusedForm, textField } from '../forms.js'
import { type Content, type Html, html } from '../html.js'
import { incidentPath } from '../parts.js'

function answerCard({ question, askedAt, by, reasoner, text, evidence, lookups, degraded }: Answer): Html {
  const facts = evidence.map(
    (fact) =>
      html`<li><span class="cite">${fact.id}</span> <b>${blamed(fact)}</b> ${fact.text} <small>${timeOfDay(fact.since)}</small></li>`,
  )
  const about = [by && ` by ${by}`, reasoner !== RULES && `, and answered by ${reasoner}`]
  return html`<article class="card stack">
    <h3>${question}</h3>
    <p>${reasoner === RULES ? html`<small>Looked up by rule:</small> ${text}` : html`<small>${IN_ITS_WORDS}:</small> <q>${text}</q>`}</p>
    ${facts.length > 0 ? html`<ul class="plain">${facts}</ul>` : reasoner !== RULES && html`<p>It cites no evidence.</p>`}
    ${degraded.map((note) => html`<p class="notice warn">${note}</p>`)}
    <small>Asked ${moment(askedAt)}${about}${lookups.length > 0 && html`. Looked up: ${lookups.map((call) => html`<code>${call}</code> `)}`}</small>
  </article>`
}

export const answerCards = (answers: readonly Answer[] = []): Content =>
  answers.length > 0 && html`<div class="stack">${answers.map(answerCard)}</div>`

export function questionForm({ incidentId }: Diagnosis, refused?: RefusedForm): Html {
  const hints = html`required autocomplete="off" placeholder="Did the deploy matter?"`
  return html`<section><form method="post" action="${incidentPath(incidentId)}/questions" class="card fields">
    ${textField({ label: 'Ask about this incident', name: 'question', refused }, hints)}
    <button class="primary">Ask</button>
  </form></section>`
}
