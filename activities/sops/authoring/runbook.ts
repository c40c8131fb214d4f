import { parse } from 'yaml'
import type { Check, SopStep } from '../../../schemas/sop.js'
import { checkFor, familyIn } from '../prose.js'

const FRONT_MATTER = /^---\n([\s\S]*?)\n---\n/
const HEADING = /^(#{1,6})\s+(.+)$/
const ITEM = /^(?:[-*+]|\d{1,3}[.)])\s+(?:\[[ xX]\]\s+)?(.+)$/
const FENCE = /^\s*(```|~~~)/
const SYMPTOMS = /symptom|when to use|\bsigns\b/i
const BACKGROUND = /overview|background|description|summary|impact|reference|links|see also|related|history/i
/** "Mitigating the impact" and "Check the deploy history" are no background. */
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

/** The list items, each with the lines, sub-items and code that belong to it, and the first heading. */
function outlineOf(markdown: string): { title?: string; items: Item[] } {
  const items: Item[] = []
  let title: string | undefined
  let section = ''
  let open: Item | undefined
  let inCode = false
  let afterBlank = false
  for (const line of markdown.split('\n')) {
    const [, level, heading] = HEADING.exec(line) ?? []
    const text = line.trim()
    const indent = line.search(/\S/)
    const [, item] = (indent <= (open?.indent ?? indent) && ITEM.exec(text)) || []
    if (FENCE.test(line)) inCode = !inCode
    else if (inCode) {
      if (open && text) open.text += ` \`${text}\``
    } else if (heading) {
      title ??= heading.trim()
      section = level === '#' ? '' : heading
      open = undefined
    } else if (item) {
      open = { section, text: item.trim(), indent }
      items.push(open)
    } else if (open && text) {
      if (afterBlank && !/^\s/.test(line)) open = undefined
      else open.text += ` ${text}`
    }
    afterBlank = text === ''
  }
  return { title, items: items.map((one) => ({ ...one, text: one.text.replace(/(?<!\S)\*\*([^*]+)\*\*/g, '$1') })) }
}

/**
 * An SOP, still to be validated, from a Markdown runbook. A list item that asks something that telemetry can answer
 * becomes a step, one under "Symptoms" a condition, and any other a next step. Front matter sets any field.
 */
export function sopOfRunbook(text: string, fileName: string): Record<string, unknown> {
  const markdown = text.replace(/^\uFEFF/, '').replaceAll('\r\n', '\n')
  const [front = '', fields = ''] = FRONT_MATTER.exec(markdown) ?? []
  const { name, title, family, parent, components, when: conditions } = parse(fields) ?? {}
  const outline = outlineOf(markdown.slice(front.length))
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
    // A title is only a guess at the family, so it gives way to anything more exact.
    family: family ?? (fitsWhen || parent ? undefined : familyIn(String(heading))),
  }
}
