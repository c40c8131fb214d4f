import { MAX_NOTE_CHARACTERS } from '../../schemas/feedback.js'
import { type Content, type Html, html } from './html.js'

/** A form that was refused, to be shown again with what was typed. */
export interface RefusedForm {
  values: Record<string, string>
  /** By field. */
  problems: Record<string, string>
  /** The problem is a name that Faultline does not know, which the person may insist on. */
  isUnknownName?: boolean
}

interface Field {
  label: string
  name: string
  value?: string
  refused?: RefusedForm
}

/** The first field with a problem takes the focus, which also scrolls it into view. */
function labelled({ label, name, refused }: Field, control: (attributes: Html) => Html): Html {
  const problem = refused?.problems[name]
  const invalid = problem && html`aria-invalid="true" aria-describedby="problem-${name}" autofocus`
  return html`<div class="field">
    <label>${label}${control(html`name="${name}" ${invalid}`)}</label>
    ${problem && html`<p class="problem" id="problem-${name}" role="alert">${problem}</p>`}
  </div>`
}

const shownValue = ({ name, value, refused }: Field): string | undefined => refused?.values[name] ?? value

export function textField(field: Field, more: Content = false): Html {
  return labelled(
    field,
    (attributes) => html`<input ${attributes} value="${shownValue(field)}" maxlength="${MAX_NOTE_CHARACTERS}" ${more}>`,
  )
}

/** For a service or node. It suggests those of the page's `nameList`. */
export const nameField = (field: Field, isRequired = true): Html =>
  textField(
    field,
    html`list="names" autocapitalize="off" autocomplete="off" spellcheck="false" ${isRequired && 'required'}`,
  )

export const nameList = (names: readonly string[]): Html =>
  html`<datalist id="names" data-live>${names.map((name) => html`<option value="${name}"></option>`)}</datalist>`

export function choiceField(
  field: Field,
  choices: readonly (string | readonly [value: string, label: string])[],
): Html {
  const options = choices.map((choice) => {
    const [value, label] = typeof choice === 'string' ? [choice, choice] : choice
    return html`<option value="${value}" ${value === shownValue(field) && 'selected'}>${label}</option>`
  })
  return labelled(field, (attributes) => html`<select ${attributes}>${options}</select>`)
}

/** Shown after a name has been questioned. */
export const insistButton = (refused?: RefusedForm): Content =>
  refused?.isUnknownName && html`<button name="force" value="true">Use this name anyway</button>`

export const hidden = (name: string, value: string | number): Html =>
  html`<input type="hidden" name="${name}" value="${value}">`
