import { z } from 'zod'
import { Check, MAX_SOP_STEPS } from '../../schemas/sop.js'
import type { Flow, Plan, Work } from '../../schemas/sop-flow.js'
import { askRole } from './ask-role.js'
import type { Context } from './context.js'
import { compileByRule, problemsOfPlan, ROLES } from './plan.js'
import { describeFinding } from './run-plan.js'

/** After this many failed plans, an SOP is compiled by rule. */
const MAX_FAILURES = 2
const TOKENS_PER_CHECK = 70

const TASK =
  'You turn the steps of a troubleshooting procedure into checks, one for each step. The tools: ' +
  'signals (metrics and spans, by role), calls (between services; "to" names the one called), logs, ' +
  'changes (deploys and settings), pods (compares replicas; takes nothing else). ' +
  `"of" says whom a check is about. Leave "to" and "matching" empty unless a step names them. Roles: ${ROLES.join(', ')}.`

/** Strict servers want every field, so empty stands for unset. */
const WrittenCheck = z.object({
  step: z.int(),
  tool: Check.shape.tool,
  of: Check.shape.of.unwrap(),
  roles: z.array(z.string().max(100)).max(12),
  direction: z.enum(['up', 'down', 'any']),
  matching: z.string().max(100),
  to: z.string().max(100),
})
const Reply = z.object({ checks: z.array(WrittenCheck).max(MAX_SOP_STEPS) })

function planned({ step, direction, matching, to, ...rest }: z.infer<typeof WrittenCheck>): Plan[number] {
  const filters = { ...(direction !== 'any' && { direction }), ...(matching && { matching: [matching] }) }
  return { step, check: { ...rest, ...filters, ...(to && { to }) } }
}

/** The Code role. A model writes only the checks that the SOP leaves unwritten, and sees its last failure whole. */
export async function compile(context: Context, before: Flow, work: Work): Promise<{ flow: Flow; work: Work }> {
  const { sop, suspect, failures } = work
  const byRule = compileByRule(sop)
  const unwritten = sop.steps.flatMap(({ ask, check }, index) => (check ? [] : [{ step: index + 1, ask }]))
  const isUnwritten = ({ step }: Plan[number]): boolean => !sop.steps[step - 1]?.check
  const lastTry = {
    plan: work.plan.filter(isUnwritten),
    errors: work.errors,
    results: work.findings.map(describeFinding),
  }
  const { flow, reply } =
    unwritten.length === 0 || failures >= MAX_FAILURES
      ? { flow: before, reply: undefined }
      : await askRole(context, before, () => ({
          ...{ agent: 'code', task: TASK, reply: Reply, maxTokens: TOKENS_PER_CHECK * (unwritten.length + 1) },
          data: { suspect, steps: unwritten, ...(failures > 0 && { yourLastTry: lastTry }) },
        }))
  const fresh = { ...work, findings: [], planByModel: reply !== undefined }
  if (!reply) return { flow, work: { ...fresh, status: 'compiled', plan: byRule, errors: [] } }
  const plan = [...byRule.filter((one) => !isUnwritten(one)), ...reply.checks.map(planned).filter(isUnwritten)]
  plan.sort((a, b) => a.step - b.step)
  const errors = problemsOfPlan(plan, sop)
  const outcome =
    errors.length > 0 ? { status: 'failed' as const, failures: failures + 1 } : { status: 'compiled' as const }
  return { flow, work: { ...fresh, ...outcome, plan, errors } }
}
