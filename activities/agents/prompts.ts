// What each expert is asked, and the form of its answer.
import { z } from 'zod'
import { unique } from '../../analysis/collections.js'
import type { Config } from '../../schemas/config/config.js'
import { blamed, Evidence, Family } from '../../schemas/diagnosis.js'
import type { Brief, Case, Citation, Claim, Expert } from '../../schemas/team.js'
import { clockOf } from './citations.js'
import { quoted } from './prompt-context.js'
import type { Prompting } from './turn.js'

const MAX_CITATIONS = 4
const CITATION_TOKENS = 35
/** What a reply needs beside its prose and its citations. */
const FORM_TOKENS = 35
const MAX_PROSE_CHARACTERS = 600

const ROLES: Record<Expert, string> = {
  onset: 'You are the Anomaly Sentinel. When did the trouble in the root cause begin?',
  diagnoser: 'You are the Failure Diagnoser. What family of failure does the root cause show?',
  detective: 'You are the Root Detective. Which entity is the root cause, and not a symptom?',
}
const HOW = 'Cite evidence of a change in the entity that you name. Name "" if nothing failed.'

type Settings = Pick<Config['model'], 'replyTokens'>
type Talk = Partial<Pick<Case, 'refusals' | 'remarks'>> & { claims?: Claim[] }

// `meta` goes into the JSON schema and is not enforced here: where a server ignores it, the Reviewer gives the exact error.
const oneOf = (description: string, choices?: string[]) =>
  z.string().meta({ description, ...(choices?.length && { enum: unique(choices) }) })
const prose = (description: string, tokens: number) =>
  z.string().meta({ description, maxLength: Math.min(MAX_PROSE_CHARACTERS, Math.floor(3 * tokens)) })

/** The two parts of any answer: words, and as many citations as the reply has room for. */
export function answerParts(description: string, { replyTokens }: Settings, facts?: readonly Evidence[]) {
  const maxItems = Math.min(MAX_CITATIONS, Math.floor(replyTokens / 2 / CITATION_TOKENS))
  const citation: z.ZodType<Citation> = z.object({
    id: oneOf(
      'evidence id',
      facts?.map(({ id }) => id),
    ),
    ...Evidence.pick({ direction: true, baseline: true, observed: true }).shape,
  })
  const words = prose(description, replyTokens - FORM_TOKENS - maxItems * CITATION_TOKENS)
  return { words, evidence: z.array(citation).meta({ maxItems }) }
}

function claimForm(expert: Expert, settings: Settings, facts?: readonly Evidence[]): z.ZodType<Omit<Claim, 'expert'>> {
  const { words, evidence } = answerParts('why, in one or two sentences', settings, facts)
  const form = z.object({ reasoning: words, component: oneOf('entity', facts && [...facts.map(blamed), '']), evidence })
  if (expert === 'onset')
    return form.extend({
      startedAt: oneOf(
        'HH:MM:SS',
        facts?.map(({ since }) => clockOf(since)),
      ),
    })
  return expert === 'diagnoser' ? form.extend({ family: Family }) : form
}

/** A claim without its reasoning. */
export function gistOf({ component, family, startedAt, evidence }: Claim): string {
  const what = [component || 'no cause', family, startedAt && `since ${startedAt}`].filter(Boolean).join(', ')
  return evidence.length > 0 ? `${what} [${evidence.map(({ id }) => id).join(', ')}]` : what
}

const told = (claim: Claim): string =>
  `${quoted(gistOf(claim))}, because ${quoted(claim.reasoning, MAX_PROSE_CHARACTERS)}`

export function claimPrompting(
  expert: Expert,
  brief: Brief,
  settings: Settings,
  { claims = [], remarks = [], refusals = [] }: Talk = {},
): Prompting<Omit<Claim, 'expert'>> {
  const said = claims.filter((claim) => claim.expert === expert).map((claim) => `You said ${told(claim)}`)
  const heard = remarks
    .filter(({ to }) => to === expert)
    .map(
      ({ from, agrees, comment }) =>
        `${from} ${agrees ? 'agrees' : 'disagrees'}: ${quoted(comment, MAX_PROSE_CHARACTERS)}`,
    )
  const refused = refusals
    .filter(({ agent }) => agent === expert)
    .map(({ claim, reason }) => `The Reviewer refused ${quoted(claim)}: ${quoted(reason)}. Correct it.`)
  const task = [ROLES[expert], ...said, ...heard, ...refused, HOW]
  return { agent: expert, brief, task, formFor: (facts) => claimForm(expert, settings, facts), tokens: 0 }
}

export type Reviews = Partial<Record<Expert, { comment: string; agrees: boolean }>>

export function reviewPrompting(
  expert: Expert,
  brief: Brief,
  { replyTokens }: Settings,
  claims: Claim[],
): Prompting<Reviews> {
  const review = z.object({ comment: prose('in brief', (replyTokens - FORM_TOKENS) / 2), agrees: z.boolean() })
  const others = claims.filter((claim) => claim.expert !== expert)
  const task = [
    ROLES[expert],
    ...claims.map((claim) => `${claim.expert === expert ? 'You said' : `${claim.expert} says`} ${told(claim)}`),
    'Review each of the others: is evidence missed, is the reasoning unclear, is another hypothesis better?',
  ]
  const form = z.object(Object.fromEntries(others.map((claim) => [claim.expert, review])))
  return { agent: expert, brief, task, formFor: () => form, tokens: 0 }
}
