// A person's verdict outranks Faultline's: it replaces the answer in every later diagnosis of the incident.
import { blamed, type Cause, type Diagnosis, ownerOf, withoutCorrection } from '../../schemas/diagnosis.js'
import type { Feedback } from '../../schemas/feedback.js'
import type { Store } from '../../store/store.js'

type Named = NonNullable<Feedback['cause']>

const fits = (cause: Cause, { family }: Named): boolean => family === 'unknown' || family === cause.family

/** Keeps what Faultline found about that service or node, as far as it fits what the person said. */
function causeFor({ causes, evidence }: Diagnosis, named: Named): Cause {
  const { name, family } = named
  const candidate = causes.find((cause) => blamed(cause) === name)
  if (candidate && fits(candidate, named)) return { ...candidate, confidence: 1 }
  const facts = evidence.filter((fact) => blamed(fact) === name)
  const seen = candidate ?? facts[0]
  return {
    component: candidate?.component ?? name,
    ...((!seen || seen.service) && { service: name }),
    ...(seen?.namespace && { namespace: seen.namespace }),
    family,
    type: family === 'unknown' ? 'unspecified failure' : `${family} fault`,
    confidence: 1,
    evidence: facts.map(({ id }) => id),
  }
}

function summaryOf({ status, causes: [first] }: Diagnosis, cause: Cause, { judgement, by }: Feedback): string {
  const verb = judgement === 'confirmed' ? 'Confirmed' : 'Corrected'
  const type = cause.family === 'unknown' ? '' : ` (${cause.type})`
  const said = `${verb} by ${by ?? 'a person'}: the cause was ${blamed(cause)}${type}.`
  const isOverruled = first && status === 'diagnosed' && blamed(first) !== blamed(cause)
  return isOverruled ? `${said} Faultline had blamed ${blamed(first)}.` : said
}

/** The diagnosis as it stands after this feedback. If Faultline's own answer agrees with it, that is unchanged. */
export function withCorrection(diagnosis: Diagnosis, feedback: Feedback | undefined): Diagnosis {
  const own = withoutCorrection(diagnosis)
  if (!feedback?.cause || own.kind === 'blind') return own
  const { status, startedAt, summary, causes, chain, ruledOut, nextSteps } = own
  const { name } = feedback.cause
  const [first] = causes
  const isBlamed = first !== undefined && blamed(first) === name
  const isSame = isBlamed && fits(first, feedback.cause)
  const began = feedback.startedAtMs === undefined ? startedAt : new Date(feedback.startedAtMs).toISOString()
  if (isSame && status === 'diagnosed' && began === startedAt) return own

  const cause = causeFor(own, feedback.cause)
  const isOther = ({ component }: { component: string }): boolean => ownerOf(component, own) !== name
  const rejected = { reason: `a person named ${name} as the cause`, evidence: [] }
  return {
    ...own,
    status: 'diagnosed',
    startedAt: began,
    summary: summaryOf(own, cause, feedback),
    causes: [cause],
    chain: isBlamed ? chain : chain.filter(({ stage }) => stage === 'impact'),
    ruledOut: [...(first && !isBlamed ? [{ component: blamed(first), ...rejected }] : []), ...ruledOut.filter(isOther)],
    nextSteps: isSame ? nextSteps : undefined,
    correction: {
      givenAt: new Date(feedback.givenAtMs).toISOString(),
      by: feedback.by,
      note: feedback.note,
      original: { status, startedAt, summary, causes, chain, ruledOut, nextSteps },
    },
  }
}

/** Stores a diagnosis of Faultline's, under whatever verdict a person has given on its incident. */
export async function saveDiagnosis(
  store: Pick<Store, 'diagnoses' | 'knowledge'>,
  diagnosis: Diagnosis,
): Promise<void> {
  await store.diagnoses.put(withCorrection(diagnosis, await store.knowledge.feedback(diagnosis.incidentId)))
}

/** Adds a diagnosis if the latest does not yet follow the latest feedback. The incident's workflow publishes it. */
export async function applyFeedback(store: Pick<Store, 'diagnoses' | 'knowledge'>, incidentId: string): Promise<void> {
  for (;;) {
    const latest = await store.diagnoses.get(incidentId)
    if (!latest) return
    const next = withCorrection(latest, await store.knowledge.feedback(incidentId))
    if (next.correction?.givenAt === latest.correction?.givenAt) return
    if (await store.diagnoses.add({ ...next, sequence: latest.sequence + 1 })) return
  }
}
