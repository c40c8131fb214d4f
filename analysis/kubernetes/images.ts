import { fact, kubectl, type PodCheck, quote, undoStep } from './finding.js'
import { containerNamed, statusesOf } from './objects.js'
import type { Reason } from './reasons.js'

const PULL_FAILED =
  /^(ErrImagePull|ImagePullBackOff|InvalidImageName|ErrImageNeverPull|ImageInspectError|RegistryUnavailable)$/

/** The first that matches the runtime's message decides. */
const CAUSES: [RegExp, Reason, string][] = [
  [/InvalidImageName|invalid reference format/, 'image-not-found', 'is not a valid name'],
  [/ErrImageNeverPull/, 'image-not-found', 'is not on the node, and imagePullPolicy is Never'],
  [
    /toomanyrequests|429 Too Many|rate limit|QPS exceeded/i,
    'image-pull-failed',
    "is held up by the registry's rate limit",
  ],
  [/no space left/, 'image-pull-failed', "does not fit on the node's disk"],
  [/no match for platform|no matching manifest/, 'image-not-found', "was not built for the node's platform"],
  [
    /no such host|dial tcp|i\/o timeout|connection (refused|reset)|unreachable|server misbehaving|name resolution|x509|TLS handshake|deadline exceeded|HTTP response to HTTPS|\b50[234] [A-Z]|RegistryUnavailable/,
    'registry-unreachable',
    'is in a registry that the node cannot reach',
  ],
  [
    /unauthorized|authoriz(e|ation)|authentication required|denied|forbidden|no basic auth/i,
    'image-pull-denied',
    'the registry refuses to serve: it is private, or does not exist',
  ],
  [/not ?found|manifest unknown|name unknown|does not exist/i, 'image-not-found', 'does not exist'],
]

function registryOf(image: string): string {
  const [host = '', path] = image.split('/')
  return path && /[.:]/.test(host) ? host : 'docker.io'
}

export const checkImages: PodCheck = (pod, workload, cluster) => {
  const status = statusesOf(pod).find(({ state }) => PULL_FAILED.test(state.waiting?.reason ?? ''))
  const waiting = status?.state.waiting
  if (!status || !waiting) return undefined
  const { object, namespace } = workload
  const image = containerNamed(pod.spec, status.name)?.image ?? ''
  const events = cluster.eventsOf(pod, /^(Failed|InspectFailed|ErrImageNeverPull)$/).map(({ message }) => message)
  const messages = [waiting.message, ...events, waiting.reason]
  // The image's own name may hold any of the words that are looked for.
  const causeOf = (message: string) => CAUSES.find(([pattern]) => pattern.test(message.replaceAll(image || '\0', '')))
  const message = messages.find(causeOf) ?? messages.find(Boolean) ?? ''
  const [, reason, predicate] = causeOf(message) ?? [undefined, 'image-pull-failed', 'cannot be pulled']
  const facts = [
    fact(object, `containers[${status.name}].image`, `uses the image ${image}, which ${predicate}`),
    fact(pod, 'state.waiting', `is in ${waiting.reason}: ${quote(message)}`),
  ]
  const registry = registryOf(image)
  const nextSteps = [`Correct the image: ${kubectl('set image', object, `${status.name}=…`)}`, ...undoStep(workload)]
  if (reason === 'registry-unreachable') {
    nextSteps.unshift(`From ${pod.spec.nodeName}, see whether ${registry} resolves and answers: crictl pull ${image}`)
  } else if (reason === 'image-pull-denied') {
    const secrets = pod.spec.imagePullSecrets.map(({ name }) => name).join(', ')
    facts.push(
      fact(pod, 'spec.imagePullSecrets', secrets ? `has the imagePullSecrets ${secrets}` : 'has no imagePullSecrets'),
    )
    nextSteps.unshift(
      `Give it credentials, and list them in imagePullSecrets: kubectl -n ${namespace} create secret docker-registry … --docker-server=${registry}`,
    )
  }
  const sharedCause = `${reason} ${reason === 'image-not-found' || (reason === 'image-pull-denied' && registry === 'docker.io') ? image : registry}`
  return { reason, confidence: 0.95, facts, nextSteps, sharedCause }
}
