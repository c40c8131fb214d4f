import { Lexer, type MarkedToken, type Token } from 'marked'
import { parse } from 'yaml'
import type { Check, SopStep } from '../../../schemas/sop.js'
import { checkFor, familyIn } from '../question-topics.js'

const FRONT_MATTER = /^---\n([\s\S]*?)\n---\n/
const MARKER = /^\s*\S+/
/** Text copied from a web page has a no-break space after a heading's or an item's marker. */
const PASTED_MARKER = /^( *(?:#+|[-*+]|\d+[.)]))\u00a0/gm
const SYMPTOMS = /symptom|when to use|\bsigns\b/i
const BACKGROUND = /overview|background|description|summary|impact|reference|links|see also|related|history/i
/** Headings such as "Mitigating the impact" and "Check the deploy history" are not background sections. */
const ACTION = /\b(mitigat|remediat|resol|fix|steps?\b|check|diagnos|triag|investigat|reduc|limit|roll|actions?\b)/i
const QUESTION =
  /^(check|look|see|verify|confirm|compare|inspect|review|is|are|does|do|did|has|have|was|were)\b(?! not)/i

interface Item {
  section: string
  text: string
  indent: number
}

export function slugOf(text: string): string {
  const words = text.toLowerCase().match(/[a-z0-9]+/g) ?? []
  return words.join('-').slice(0, 60)
}

const blocksOf = (markdown: string): MarkedToken[] =>
  (Lexer.lex(markdown) as MarkedToken[]).flatMap((block) =>
    // People indent whole lists, which Markdown takes for code.
    block.type === 'code' && block.codeBlockStyle === 'indented' ? blocksOf(block.text) : block,
  )

/** The blocks on one line, with sub-items after their markers and each line of code in backticks. */
function inOneLine(blocks: Token[]): string {
  const linesOf = (text: string): string[] => text.split('\n').flatMap((line) => line.trim() || [])
  const parts = (blocks as MarkedToken[]).flatMap((block) => {
    if (block.type === 'checkbox') return []
    if (block.type === 'list') return inOneLine(block.items)
    if (block.type === 'list_item') return `${MARKER.exec(block.raw)?.[0].trim()} ${inOneLine(block.tokens)}`
    if (block.type === 'code' && !block.codeBlockStyle) return linesOf(block.text).map((line) => `\`${line}\``)
    return linesOf(block.raw)
  })
  return parts.join(' ').replace(/^\[[ xX]\] /, '')
}

/** The list items, each with the lines, sub-items and code that belong to it, and the first heading. */
function outlineOf(markdown: string): { title?: string; items: Item[] } {
  const items: Item[] = []
  let title: string | undefined
  let section = ''
  let open: Item | undefined
  for (const block of blocksOf(markdown)) {
    if (block.type === 'heading') {
      title ??= block.text
      section = block.depth === 1 ? '' : block.text
      open = undefined
    } else if (block.type === 'list') {
      for (const item of block.items) {
        const indent = item.raw.search(/\S/)
        if (open && indent > open.indent) open.text += ` ${inOneLine([item])}`
        else {
          open = { section, text: inOneLine(item.tokens), indent }
          items.push(open)
        }
      }
    } else if (open && (block.type === 'code' || /^ +\S/.test(block.raw))) open.text += ` ${inOneLine([block])}`
    else if (block.type !== 'space') open = undefined
  }
  const plain = items.map((item) => ({ ...item, text: item.text.replace(/(?<!\S)\*\*([^*]+)\*\*/g, '$1').trim() }))
  return { title, items: plain.filter(({ text }) => text) }
}

/**
 * An SOP, still to be validated, from a Markdown runbook. A list item that asks something that telemetry can answer
 * becomes a step, one under "Symptoms" a condition, and any other a next step. Front matter sets any field.
 */
export function sopOfRunbook(text: string, fileName: string): Record<string, unknown> {
  const markdown = text.replace(/^\uFEFF/, '').replaceAll('\r\n', '\n')
  const [front = '', fields = ''] = FRONT_MATTER.exec(markdown) ?? []
  const { name, title, family, parent, components, when: conditions } = parse(fields) ?? {}
  const outline = outlineOf(markdown.slice(front.length).replace(PASTED_MARKER, '$1 '))
  const when: Check[] = []
  const steps: SopStep[] = []
  const next: string[] = []
  for (const { section, text: item } of outline.items) {
    const check = checkFor(item)
    if (SYMPTOMS.test(section)) when.push(...(check && check.tool !== 'pods' ? [check] : []))
    else if (BACKGROUND.test(section) && !ACTION.test(section)) continue
    else if (check && QUESTION.test(item)) steps.push({ ask: item })
    else next.push(item)
  }
  const heading = title ?? outline.title ?? fileName
  const fitsWhen = conditions ?? (when.length > 0 ? when : undefined)
  return {
    ...{ name: name ?? slugOf(fileName), title: heading, parent, components, when: fitsWhen, steps, next },
    // The family is guessed from the title only if nothing else selects the SOP.
    family: family ?? (fitsWhen || parent ? undefined : familyIn(String(heading))),
  }
}
