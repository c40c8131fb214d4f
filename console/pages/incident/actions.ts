// The buttons and forms under the headline, and what came of them.
import { mentionedNames } from '../../../activities/feedback/names.js'
import { blamed, type Diagnosis, Family } from '../../../schemas/diagnosis.js'
import type { Silence } from '../../../schemas/silence.js'
import type { GivenVerdict } from '../../incident-record.js'
import { ago, moment } from '../format.js'
import { choiceField, hidden, insistButton, nameField, nameList, type RefusedForm, textField } from '../forms.js'
import { type Content, type Html, html } from '../html.js'
import { incidentPath } from '../parts.js'
import { liftButton, silenceForm } from '../silences.js'
import { verdictNotice } from './history.js'

export interface ActionState {
  diagnosis: Diagnosis
  verdicts: readonly GivenVerdict[]
  /** Whether the last verdict has been learned from. */
  isReflected: boolean
  silences: Silence[]
  /** The environment's services and nodes. */
  names: string[]
  refused?: Partial<Record<'correct' | 'note' | 'silence' | 'question', RefusedForm>>
}

function feedbackForm({ incidentId, sequence }: Diagnosis, fields: Content): Html {
  return html`<form method="post" action="${incidentPath(incidentId)}/feedback">${hidden('sequence', sequence)}${fields}</form>`
}

/** Each menu updates apart, so that one which is being filled in holds up no other. */
const menu = (id: string, label: string, isOpen: boolean, form: Html): Html =>
  html`<details class="menu" name="menu" id="${id}" data-live ${isOpen && 'open'}><summary>${label}</summary>${form}</details>`

function correctionFields({ verdicts, refused: { correct: refused } = {} }: ActionState): Html {
  const standing = verdicts.at(-1)?.judgement === 'corrected' ? verdicts.at(-1) : undefined
  return html`<div class="card fields">
    ${hidden('judgement', 'corrected')}
    ${nameField({ label: 'Real cause', name: 'cause', value: standing?.cause?.name, refused })}
    ${choiceField({ label: 'Kind of failure', name: 'family', value: standing?.cause?.family, refused }, Family.options)}
    ${textField({ label: 'Note for next time (optional)', name: 'note', value: standing?.note, refused })}
    <div class="row">
      <button class="primary">Save the correction</button>${insistButton(refused)}
      <button name="judgement" value="wrong" formnovalidate>Wrong, cause unknown</button>
    </div>
  </div>`
}

function verdictButtons(state: ActionState): Html {
  const { diagnosis, verdicts, refused = {} } = state
  const { incidentId, environment, causes } = diagnosis
  const component = causes[0] && blamed(causes[0])
  const verdict = verdicts.at(-1)
  const confirm = html`${hidden('judgement', 'confirmed')}<button class="primary">Confirm ${component}</button>`
  const note = html`<div class="card fields">
    ${textField({ label: 'Note', name: 'note', value: verdict?.note, refused: refused.note })}
    <button class="primary">Save the note</button>
  </div>`
  const silence = silenceForm({ environments: [environment], component, incidentId, refused: refused.silence })
  return html`<div id="confirm" data-live>${component && verdict?.cause?.name !== component && feedbackForm(diagnosis, confirm)}</div>
    ${menu('correct', 'Correct', 'correct' in refused, feedbackForm(diagnosis, correctionFields(state)))}
    ${verdict && menu('note', verdict.note ? 'Edit the note' : 'Add a note', 'note' in refused, feedbackForm(diagnosis, note))}
    ${menu('silence', 'Silence', 'silence' in refused, silence)}`
}

function reflectionState({ verdicts, isReflected }: ActionState): string {
  if (!isReflected) return 'Reflecting on it…'
  return `Reflection finished: ${verdicts.at(-1)?.cause ? 'similar incidents will' : 'no later incident will'} cite this one.`
}

export function actions(state: ActionState): Html {
  const { diagnosis, verdicts, silences, names } = state
  const { kind, incidentId, environment } = diagnosis
  const mentioned = mentionedNames(diagnosis)
  const silenced = silences
    .filter((silence) => silence.environment === environment && mentioned.includes(silence.component))
    .map(
      (silence) =>
        html`<div class="notice warn row"><p><b>${silence.component} is silenced</b> ${silence.by && `by ${silence.by}`} until ${moment(silence.untilMs)} ${ago(silence.untilMs)} ${silence.reason && html`<q>${silence.reason}</q>`}</p>${liftButton(silence, incidentId)}</div>`,
    )
  const report = `${incidentPath(incidentId)}/report`
  return html`<div class="row buttons" id="buttons">
      ${kind === 'blind' ? html`<a href="/status">See what is arriving</a>` : verdictButtons(state)}
      <p class="row downloads"><a href="${report}">Download report</a><a href="${report}.md">Markdown</a></p>
      ${nameList([...new Set([...mentioned, ...names])])}
    </div>
    <div class="stack outcome" id="outcome" role="status" data-live>${verdictNotice(verdicts, reflectionState(state))}${silenced}</div>`
}
