import type { Intake } from './intake.js'

/** Spans' and topologies' spellings win, because their peers and callees are not respelled. */
const priorityOf = ({ days, dependencies }: Intake): number =>
  [...days.values()].some(({ records }) => records.span) ? 2 : Number(dependencies > 0)

/**
 * A spreadsheet's header says "Cart" where the spans say "cart". Gives the spelling to use for each service that
 * another file writes in another letter case. One file that has both spellings means two services.
 */
export function respellings(intakes: Intake[]): Map<string, string> {
  const files = intakes
    .toSorted((a, b) => priorityOf(b) - priorityOf(a))
    .map((intake) => ({ intake, services: new Set([...intake.resources].map(({ service }) => service)) }))
  const chosen = new Map<string, string>()
  const distinct = new Set<string>()
  for (const { services } of files) {
    const seen = new Set<string>()
    for (const service of services) {
      const key = service.toLowerCase()
      if (seen.has(key)) distinct.add(key)
      if (!chosen.has(key)) chosen.set(key, service)
      seen.add(key)
    }
  }
  const changes = new Map<string, string>()
  for (const { intake, services } of files) {
    for (const service of services) {
      const key = service.toLowerCase()
      const spelling = chosen.get(key) ?? service
      if (spelling === service || distinct.has(key)) continue
      changes.set(service, spelling)
      intake.notes.add(`the service ${service} was taken for the ${spelling} of another file`)
    }
  }
  return changes
}
