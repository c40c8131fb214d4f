import { z } from 'zod'
import { groupBy, unique } from '../../analysis/collections.js'
import type { Entity } from '../../analysis/entities/directory.js'
import { isJudged } from '../../analysis/signals/roles.js'
import type { Signal } from '../../schemas/series.js'
import { clock, deviationFacts, troubledPodsOf } from './facts.js'
import { compareRevisions } from './revisions.js'
import { defineTool, firstFacts, hasWords, listed, RANGE, Service, Words, wordsOf } from './tool.js'
import { concerns, type View } from './view.js'

const MAX_NAMES = 200
const MAX_RELATIVES = 20
const MAX_PODS = 10
const CLEAR_STRENGTH = 0.2

export const listEntities = defineTool({
  name: 'list_entities',
  description: 'The services, databases and nodes, and the worst sign of each that is in trouble. A good first look.',
  parameters: z.strictObject({ text: Words.optional().describe('part of a name, namespace, team or kind'), ...RANGE }),
  async run({ text }, context) {
    const view = await context.view()
    const words = wordsOf(text)
    const entities = view.entities.filter(({ id, namespace, team, kind, system }) =>
      hasWords([id, namespace, team, kind, system].join(' '), words),
    )
    const ids = new Set(entities.map(({ id }) => id))
    const troubled = view.assessment.suspects.filter(({ id }) => ids.has(id))
    const notes = [...groupBy(entities, ({ kind }) => kind)].map(([kind, same]) => {
      const names = same.map(({ id }) => id)
      return `${kind}s (${names.length}): ${listed(names, MAX_NAMES)}`
    })
    return {
      notes: [...notes, troubled.length ? 'The worst sign of each, in the order that the rules suspect them:' : ''],
      ...firstFacts(troubled, ({ findings }) =>
        findings.slice(0, 1).flatMap(({ deviation }) => deviationFacts(view, deviation).slice(0, 1)),
      ),
    }
  },
})

function describePods(view: View, id: string): string {
  const pods = view.assessment.topology.podsOf(id).filter(({ name }) => name)
  const troubled = troubledPodsOf(view, id)
  const firstMs = Math.min(...pods.map((pod) => pod.firstMs))
  const lastMs = Math.max(...pods.map((pod) => pod.lastMs))
  const described = pods.map((pod) => {
    const details = [
      pod.node && `on ${pod.node}`,
      pod.revision && !pod.name.startsWith(pod.revision) && `version ${pod.revision}`,
      pod.firstMs > firstMs && `since ${clock(pod.firstMs)}`,
      pod.lastMs < lastMs && `until ${clock(pod.lastMs)}`,
      troubled.length < pods.length && troubled.includes(pod.name) && 'shows the trouble',
    ].filter(Boolean)
    return details.length ? `${pod.name} (${details.join(', ')})` : pod.name
  })
  return pods.length ? `pods: ${listed(described, MAX_PODS)}` : ''
}

function describeRelatives({ assessment: { topology, suspects } }: View, id: string): string[] {
  const troubled = new Set(suspects.filter(({ findings }) => findings.some((f) => f.trouble > 0.1)).map((s) => s.id))
  const tenants = topology.tenants()
  const below = ({ calls }: typeof topology.calls): string[] =>
    calls.filter(({ caller }) => caller === id).map(({ callee }) => callee)
  const relatives = {
    'called by': [...topology.calls.callersOf(id)],
    calls: below(topology.calls),
    'takes messages from': [...topology.queues.callersOf(id)],
    'sends messages to': below(topology.queues),
    hosts: tenants.get(id) ?? [],
    'shares a node with': unique(topology.nodesOf(id).flatMap((node) => tenants.get(node) ?? [])),
  }
  return Object.entries(relatives).flatMap(([relation, ids]) => {
    const names = ids
      .filter((other) => other !== id)
      .sort((a, b) => Number(troubled.has(b)) - Number(troubled.has(a)))
      .map((other) => (troubled.has(other) ? `${other} (in trouble)` : other))
    return names.length ? `${relation}: ${listed(names, MAX_RELATIVES)}` : []
  })
}

/** Calls that go badly for one caller alone point at that caller, or at its network. */
function describeLoneCalls({ assessment: { scan, topology } }: View, id: string): string {
  const calls = scan.deviations.filter(({ signal, direction }) => signal.caller && direction === 'up')
  const worstEffect = (like: Signal, isOwn: boolean): number =>
    calls
      .filter(({ signal }) => signal.entity === like.entity && signal.role === like.role)
      .reduce((worst, { signal, effect }) => ((signal.caller === id) === isOwn ? Math.max(worst, effect) : worst), 0)
  const lone = calls
    .filter(({ signal, strength }) => signal.caller === id && strength >= CLEAR_STRENGTH)
    .filter(({ signal }) => topology.calls.callersOf(signal.entity).size > 1)
    .filter(({ signal }) => worstEffect(signal, true) > 2 * worstEffect(signal, false))
  const names = unique(lone.map(({ signal }) => `${signal.entity} (${signal.role})`))
  return names.length ? `its calls fare much worse than other callers' do to: ${listed(names, MAX_RELATIVES)}` : ''
}

function describeEntity({ id, kind, system, namespace, team }: Entity): string {
  return [`${id}: ${kind}`, system, namespace && `namespace ${namespace}`, team && `team ${team}`]
    .filter(Boolean)
    .join(', ')
}

export const getEntity = defineTool({
  name: 'get_entity',
  description:
    'One service, database or node: its pods, callers, dependencies and neighbours, and all that is unusual.',
  parameters: z.strictObject({ service: Service, ...RANGE }),
  async run({ service }, context) {
    const view = await context.view()
    const entity = view.resolve(service)
    const { id } = entity
    const { suspects } = view.assessment
    const signals = view.telemetry.history.series.map(({ signal }) => signal)
    const roles = unique(signals.filter((signal) => isJudged(signal) && concerns(signal, id)).map(({ role }) => role))
    const suspect = suspects.find((each) => each.id === id)
    const own = suspect?.findings.flatMap(({ deviation }) => (deviation.strength > 0 ? deviation : [])) ?? []
    const deviations = view.ranked(unique([...own, ...view.deviations.filter(({ signal }) => concerns(signal, id))]))
    // One of each role comes first, since a service repeats one fact for each of its operations.
    const firsts = [...groupBy(deviations, ({ signal }) => `${signal.role} ${signal.entity}`).values()].flatMap(
      (same) => same.slice(0, 1),
    )
    const revisions = compareRevisions(view, id)
    const { facts = [], more } = firstFacts(unique([...firsts, ...deviations]), (each) => deviationFacts(view, each))
    return {
      notes: [
        describeEntity(entity),
        describePods(view, id),
        revisions.note,
        ...describeRelatives(view, id),
        describeLoneCalls(view, id),
        `roles of its signals: ${roles.sort().join(', ') || 'none'}`,
        suspect?.explainedBy ? `the rules put its trouble down to ${suspect.explainedBy}` : '',
        deviations.length ? '' : 'None of its signals left its baseline.',
      ],
      facts: [...revisions.facts, ...facts],
      more,
    }
  },
})
