import { Document, visit } from 'yaml'
import type { Entry, Library } from '../../activities/sops/library.js'
import { aligned } from '../../io/number-text.js'
import { counted, painter, plain } from '../../io/terminal.js'
import { clockTime } from '../../io/time-text.js'
import type { SopVersion } from '../../schemas/sop.js'
import { describePlan, describeTrial } from './sop-reports.js'

const MAX_LISTED_COMPONENTS = 2

function row({ sop: { name, title, family, components = [] }, stored }: Entry, depth: number): string[] {
  const more = components.length > MAX_LISTED_COMPONENTS ? [`+${components.length - MAX_LISTED_COMPONENTS}`] : []
  const scope = [...(family ? [`${family} faults`] : []), ...components.slice(0, MAX_LISTED_COMPONENTS), ...more]
  return ['  '.repeat(depth) + name, scope.join(', '), stored ? `version ${stored.version}` : 'shipped', title]
}

export function renderDrafts(drafts: readonly SopVersion[]): string {
  const lines = drafts.flatMap(({ sop, origin, sources = [], trial }) => [
    `  ${sop.name}: ${sop.title}`,
    `    For ${sop.components?.join(', ')}. From ${origin}${sources.length > 1 ? `; ${sources.length} drafts were merged` : ''}.`,
    ...(trial ? [`    ${describeTrial(trial)}`] : []),
  ])
  const heading = `${counted(drafts.length, 'draft')} to read with "faultline sop show NAME", then approve or reject:`
  return [heading, ...lines].map(plain).join('\n')
}

export function renderLibrary(library: Library, drafts: readonly SopVersion[]): string {
  const under = (parent: string | undefined, depth: number): string[][] =>
    [...library.values()]
      .filter(({ sop }) => sop.parent === parent)
      .flatMap((entry) => [row(entry, depth), ...under(entry.sop.name, depth + 1)])
  const [heading = '', ...rows] = aligned([['NAME', 'FOR', 'SOURCE', 'TITLE'], ...under(undefined, 0)], 4)
  return [painter()('dim', heading), ...rows, ...(drafts.length > 0 ? ['', renderDrafts(drafts)] : [])].join('\n')
}

/** YAML that `sop add` takes back, with what the store knows of it in comments. */
export function renderSop({ sop, stored }: Entry, history: readonly SopVersion[]): string {
  const document = new Document(sop, { aliasDuplicateObjects: false })
  visit(document, {
    Map: (_, map) => void Object.assign(map, { flow: map.has('tool') }),
  })
  const versions = history.map(({ version, status, origin, savedAtMs }) => {
    const mark = version === stored?.version ? ' (shown)' : ''
    return `Version ${version}${mark}: ${status}, from ${origin}, ${clockTime(savedAtMs)}`
  })
  const notes = [
    ...(stored ? [] : ['Shipped with Faultline. To change it, add a file with the same name.']),
    ...versions,
    ...(stored?.trial ? [describeTrial(stored.trial)] : []),
    ...describePlan(sop),
  ]
  const yaml = document.toString({ lineWidth: 0, flowCollectionPadding: false }).trimEnd()
  return [...notes.map((note) => `# ${note}`), ...yaml.split('\n')].map(plain).join('\n')
}
