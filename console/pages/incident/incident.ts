import { type Html, html } from '../html.js'
import { joinedAlerts } from './alerts.js'
import { evidenceCards } from './evidence.js'
import { serviceGraph } from './graph.js'
import { headline } from './headline.js'
import { ownAnswer, precedents, timeline, verdictNotice } from './history.js'
import { hypothesisCards } from './hypotheses.js'
import { answerCards } from './questions.js'
import { alternatives, limits, reasoning, rejectedClaims, ruledOut } from './reasoning.js'
import { anchor, type IncidentView, section } from './view.js'

/** One incident, the same in the console and in a report. */
export function incidentArticle(view: IncidentView): Html {
  return html`<article class="incident" id="${anchor(view, 'incident')}">
    ${headline(view)}
    ${view.actions ?? html`<div class="outcome">${verdictNotice(view.verdicts)}</div>`}
    ${section(view, 'own-answer', "Faultline's own answer", ownAnswer(view))}
    ${section(view, 'hypotheses', 'What the model thinks', hypothesisCards(view))}
    ${section(view, 'spread', 'From cause to impact', serviceGraph(view))}
    ${section(view, 'evidence', 'Evidence', evidenceCards(view))}
    ${section(view, 'answers', 'Questions', answerCards(view.answers))}
    ${view.questionForm}
    ${section(view, 'alerts', 'Alerts', joinedAlerts(view.alerts ?? []))}
    ${section(view, 'timeline', 'Timeline', timeline(view))}
    ${section(view, 'alternatives', 'Other possible causes', alternatives(view))}
    ${section(view, 'ruled-out', 'Ruled out', ruledOut(view))}
    ${section(view, 'reasoning', 'How the agents reasoned', reasoning(view))}
    ${section(view, 'rejected', 'Claims that the Reviewer rejected', rejectedClaims(view))}
    ${section(view, 'limits', 'What the analysis lacked', limits(view))}
    ${section(view, 'precedents', 'Similar incidents', precedents(view))}
  </article>`
}
