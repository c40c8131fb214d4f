import { z } from 'zod'
import { matchesWildcard } from '../../analysis/wildcard.js'
import { InputError } from '../../schemas/errors.js'
import type { Sop } from '../../schemas/sop.js'
import { fillIn } from '../sops/advice.js'
import { ancestorsOf, type Library, libraryOf } from '../sops/library.js'
import { fits } from '../sops/match.js'
import { compileByRule } from '../sops/plan.js'
import { runCheck, type Telemetry } from './check.js'
import { surveyOf, surveyWithSources } from './survey.js'
import { defineTool, type Fact, Name, RANGE, Service } from './tool.js'

const MAX_FITTING = 3

/** The SOPs that fit the entity's signs, a team's own and the most specific first. */
function fitting(library: Library, families: readonly Sop['family'][], telemetry: Telemetry): Sop[] {
  const lineOf = (sop: Sop): Sop[] => [
    sop,
    ...ancestorsOf(sop, library).flatMap((name) => library.get(name)?.sop ?? []),
  ]
  return families.flatMap((family) =>
    [...library.values()]
      .filter(({ sop }) => lineOf(sop).every((each) => fits(each, family ?? 'unknown', telemetry)))
      .sort((a, b) => Number(!a.stored) - Number(!b.stored) || lineOf(b.sop).length - lineOf(a.sop).length)
      .map(({ sop }) => sop),
  )
}

export const runSop = defineTool({
  name: 'run_sop',
  description:
    'Runs the checks of a standard operating procedure on a service, and gives its advice. ' +
    'Without a name it runs those that fit, and lists the others.',
  parameters: z.strictObject({ service: Service, name: Name.optional(), ...RANGE }),
  async run({ service, name }, context) {
    const view = await context.view()
    const { id } = view.resolve(service)
    const holder = view.holderOf(id)
    const library = libraryOf(await context.store.knowledge.sops.history())
    const suspect = holder.service ?? holder.component
    const names = [...library.values()]
      .filter(({ sop }) => sop.components?.some((pattern) => matchesWildcard(pattern, suspect)) ?? true)
      .map(({ sop }) => sop.name)
    const named = library.get(name ?? '')?.sop
    if (name && !named) throw new InputError(`there is no SOP ${JSON.stringify(name)}; there are ${names.join(', ')}`)

    const { suspects, topology } = view.assessment
    const survey = await surveyWithSources(context, holder)
    const others = suspects.filter((other) => other.id !== id).slice(0, 10)
    const evidence = [survey, ...others.map((other) => surveyOf(view, view.holderOf(other.id)))].flatMap(
      (each) => each?.moved ?? [],
    )
    const telemetry = { suspect, survey, evidence, calls: topology.calls.calls }
    const family = suspects.find((each) => each.id === id)?.findings[0]?.failure.family
    const sops = named ? [named] : fitting(library, [family], telemetry).slice(0, MAX_FITTING)
    const facts: Fact[] = []
    const notes = sops.flatMap((sop) => {
      const checks = new Map(compileByRule(sop).map(({ step, check }) => [step - 1, check]))
      const steps = sop.steps.map(({ ask, ifFound, ifNormal }, index) => {
        const check = checks.get(index)
        if (!check) return `- ${ask} This is for a person to check.`
        const reading = runCheck(check, telemetry)
        facts.push(...reading.facts)
        const advice = { found: ifFound, normal: ifNormal, absent: undefined, error: undefined }[reading.outcome]
        return [`- ${ask} ${reading.outcome}: ${reading.text}.`, ...fillIn(advice, holder, reading)].join(' ')
      })
      return [`${sop.name}: ${sop.title}`, ...steps, ...sop.next.flatMap((advice) => fillIn(advice, holder))]
    })
    return { notes: name ? notes : [...notes, `All SOPs: ${names.join(', ')}`], facts }
  },
})
