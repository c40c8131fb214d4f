import { readFileSync } from 'node:fs'

/** Markup that `html` made, and so the only thing that it does not escape. */
class Markup {
  constructor(readonly text: string) {}
}

export type Html = Markup
export type Content = Html | string | number | false | null | undefined | readonly Content[]

/** Characters that would hide or reorder the text around them. */
const INVISIBLE = /(?![\t\n\r])[\p{Cc}\p{Bidi_Control}]/gu

function render(content: Content): string {
  if (content instanceof Markup) return content.text
  if (Array.isArray(content)) return content.map(render).join('')
  if (content === false || content === null || content === undefined) return ''
  return String(content)
    .replace(INVISIBLE, '\uFFFD')
    .replace(/[&<>"']/g, (character) => `&#${character.charCodeAt(0)};`)
}

/** Every page is written with this tag. What is put in stays text, between tags or in a quoted attribute. */
export function html(markup: TemplateStringsArray, ...contents: Content[]): Html {
  return new Markup(markup.map((part, index) => part + render(contents[index])).join(''))
}

/** From the source tree or from dist/, which lies one folder deeper. */
const ASSETS = new URL(import.meta.url.endsWith('.ts') ? '../assets/' : '../../../console/assets/', import.meta.url)

/** A style sheet or script of console/assets/, to put inline. Browsers hash it with its line ends as LF. */
export function asset(name: string): Html {
  return new Markup(readFileSync(new URL(name, ASSETS), 'utf8').replaceAll('\r\n', '\n'))
}
