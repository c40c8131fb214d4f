import { ADDRESS_WORD, type Address, addressesOf, addressesTo } from './addresses.js'
import type { Cluster } from './cluster.js'
import { checkDnsSettings } from './dns.js'
import { type Fact, type Finding, fact, kubectl, ofWorkload, type PodFinding, undoStep } from './finding.js'
import { type Complaint, currentComplaints, logFact, UNREACHABLE } from './logs.js'
import { isNearly, stemOf } from './names.js'
import { containersOf, createdMs, HOUR, MINUTE, type Service, updatedMs } from './objects.js'
import { countCharge, quotaFinding, shortageIn } from './quotas.js'
import type { Workload } from './workloads.js'

const setting = ({ source, variable, value }: Address, rest: string): Fact =>
  fact(source, `env.${variable}`, `sets ${variable}=${value}, ${rest}`)

function correct({ source, variable, caller }: Address, value = '…'): string[] {
  const step =
    source.kind === 'ConfigMap'
      ? `${kubectl('edit', source)}; ${kubectl('rollout restart', caller.object)}`
      : kubectl('set env', source, `${variable}=${value}`)
  return [`Correct the address: ${step}`, ...undoStep(caller)]
}

const spellAddress = ({ metadata, spec }: Service): string => `${metadata.name}:${spec.ports[0]?.port ?? '…'}`

/** The Service that the variable is named after, as CART_SERVICE_ADDR is after cartservice. */
function namesake({ variable, caller }: Address, cluster: Cluster): Service | undefined {
  const stem = stemOf(variable.replace(ADDRESS_WORD, ''))
  return cluster.all('Service', caller.namespace).find(({ metadata }) => stemOf(metadata.name) === stem)
}

/** The Service that the caller most likely means, if it does not dial it under another variable. */
function meantBy(address: Address, cluster: Cluster): Service | undefined {
  const { name = '', caller } = address
  const meant =
    namesake(address, cluster) ??
    cluster
      .all('Service', caller.namespace)
      .find(({ metadata }) => metadata.name === name || isNearly(metadata.name, name)) ??
    cluster.all('Service').find(({ metadata }) => metadata.name === name)
  const isOwn = meant && cluster.backendsOf(meant).includes(caller)
  return isOwn || addressesOf(caller, cluster).some(({ service }) => service === meant) ? undefined : meant
}

/** An old setting that nothing complains of may not be in use. */
function confidenceIn({ source, caller }: Address, complaint: Complaint | undefined, cluster: Cluster): number {
  if (complaint) return 0.93
  // Scaling updates a Deployment too, but only a new template makes a ReplicaSet.
  const sets = source.kind === 'Deployment' ? caller.controllers.filter(({ kind }) => kind === 'ReplicaSet') : []
  const setAtMs = sets.length ? Math.max(...sets.map(createdMs)) : updatedMs(source)
  return cluster.ageOf(setAtMs) < HOUR ? 0.7 : 0.4
}

function noSuchService(address: Address, complaint: Complaint | undefined, cluster: Cluster): PodFinding | undefined {
  const { name = '', namespace, port, caller } = address
  const target = cluster.workloadNamed(name, namespace)
  const full = shortageIn(cluster, namespace, countCharge('services'))
  if (target && target !== caller && target.desired > 0 && !cluster.servicesOf(target).length) {
    const facts = [
      fact(target.object, 'Service', 'has no Service of its name'),
      setting(address, 'which therefore does not resolve'),
    ]
    const victims = [target, caller]
    const sinceMs = Math.max(createdMs(target.object), updatedMs(address.source))
    if (full) return { ...quotaFinding(full, facts, 0.9), victims, sinceMs }
    const nextSteps = [`Create the Service: ${kubectl('expose', target.object, port ? `--port=${port}` : '')}`]
    return {
      subject: ofWorkload(target),
      reason: 'service-missing',
      confidence: complaint ? 0.92 : 0.7,
      facts,
      nextSteps,
      victims,
      sinceMs,
    }
  }
  const meant = meantBy(address, cluster)
  if (!meant && !complaint) return undefined
  const elsewhere = meant && meant.metadata.namespace !== caller.namespace
  const hint = meant ? `; there is ${meant.metadata.name}${elsewhere ? ` in ${meant.metadata.namespace}` : ''}` : ''
  return {
    reason: 'wrong-address',
    confidence: meant ? confidenceIn(address, complaint, cluster) : 0.8,
    facts: [setting(address, `but ${namespace} has no Service ${name}${hint}`)],
    nextSteps: correct(
      address,
      meant && !elsewhere && address.value === `${address.host}:${port}` ? spellAddress(meant) : undefined,
    ),
    sharedCause: `no Service ${namespace}/${name}`,
  }
}

function noSuchPort(
  address: Address,
  service: Service,
  complaint: Complaint | undefined,
  cluster: Cluster,
): PodFinding {
  const offered = service.spec.ports.map(({ port }) => port)
  const facts = [setting(address, `but the Service ${service.metadata.name} has only port ${offered.join(', ')}`)]
  const confidence = confidenceIn(address, complaint, cluster)
  const backend = cluster.backendOf(service)
  const all = addressesTo(service, cluster).filter(({ port }) => port)
  const isPodsPort =
    backend &&
    containersOf(backend.spec).some(({ ports }) => ports.some(({ containerPort }) => containerPort === address.port))
  const callerChangedLater = updatedMs(address.source) > updatedMs(service) + MINUTE
  // If no caller dials a port that it has, and they agree with each other or with the pods, it is the Service that changed.
  if (
    backend &&
    all.every(({ port }) => port === address.port) &&
    (all.length > 1 || isPodsPort) &&
    !callerChangedLater
  ) {
    const nextSteps = [`Give the Service port ${address.port} again: ${kubectl('edit', service)}`]
    return {
      subject: ofWorkload(backend),
      reason: 'service-port',
      confidence,
      facts,
      nextSteps,
      victims: [backend, address.caller],
      sinceMs: updatedMs(service),
    }
  }
  const isPlain = address.value === `${address.host}:${address.port}`
  return {
    reason: 'wrong-address',
    confidence,
    facts,
    nextSteps: correct(address, isPlain ? `${address.host}:${offered[0]}` : undefined),
  }
}

function checkAddress(address: Address, cluster: Cluster): PodFinding | undefined {
  const { caller, host, port, name, namespace, service } = address
  const complaints = currentComplaints(caller, cluster)
  // Callers pass a callee's errors on, so the only sign may be in the log of one further up.
  const relayed = (): Complaint[] =>
    cluster.workloadsIn(caller.namespace).flatMap((each) => currentComplaints(each, cluster))
  const isAbout = (each: Complaint): boolean =>
    UNREACHABLE.includes(each.kind) && (service ? each.service === service && each.kind !== 'dns' : each.host === host)
  const withLog = (explain: (complaint?: Complaint) => PodFinding | undefined): PodFinding | undefined => {
    const complaint = complaints.find(isAbout) ?? relayed().find(isAbout)
    const finding = explain(complaint)
    return finding && { ...finding, facts: [...finding.facts, ...(complaint ? [logFact(complaint)] : [])] }
  }
  if (!service && name)
    return cluster.knows('Service', namespace) ? withLog((each) => noSuchService(address, each, cluster)) : undefined
  const { ports = [], clusterIP, type } = service?.spec ?? {}
  if (
    service &&
    port &&
    ports.length &&
    clusterIP !== 'None' &&
    type !== 'ExternalName' &&
    !ports.some((each) => each.port === port)
  ) {
    return withLog((each) => noSuchPort(address, service, each, cluster))
  }
  const meant = namesake(address, cluster)
  if (!meant || meant === service || meantBy(address, cluster) !== meant) return undefined
  if (
    service &&
    (service.metadata.name.includes(meant.metadata.name) || cluster.backendOf(service) === cluster.backendOf(meant))
  )
    return undefined
  const failed = complaints.find((each) => each.kind === 'method' || isAbout(each))
  if (!failed && (addressesTo(meant, cluster).length || confidenceIn(address, undefined, cluster) < 0.5))
    return undefined
  const facts = [
    setting(address, `although there is a Service ${meant.metadata.name}`),
    ...(failed ? [logFact(failed)] : []),
  ]
  return {
    reason: 'wrong-address',
    confidence: failed ? 0.85 : 0.45,
    facts,
    nextSteps: correct(address, spellAddress(meant)),
  }
}

/** An entry in /etc/hosts that hides a Service. */
function checkHostAliases(workload: Workload, cluster: Cluster): PodFinding | undefined {
  for (const { ip, hostnames } of workload.spec.hostAliases) {
    const hidden = addressesOf(workload, cluster).find(
      ({ host, service }) => service && hostnames.includes(host) && service.spec.clusterIP !== ip,
    )
    if (!hidden) continue
    const facts = [
      fact(
        workload.object,
        'hostAliases',
        `maps ${hidden.host} to ${ip} in hostAliases, which hides the Service of that name`,
      ),
    ]
    return {
      reason: 'wrong-address',
      confidence: 0.7,
      facts,
      nextSteps: [`Remove the alias: ${kubectl('edit', workload.object)}`],
    }
  }
  return undefined
}

/** Addresses in a workload's settings that lead nowhere, or to the wrong place. */
export function checkAddresses(cluster: Cluster): Finding[] {
  return cluster.workloads
    .filter(({ desired }) => desired > 0)
    .flatMap((workload) => {
      const defaults = {
        subject: ofWorkload(workload),
        victims: [workload],
        sinceMs: updatedMs(workload.object),
        isOutage: true,
      }
      const found = [
        checkDnsSettings(workload, cluster),
        checkHostAliases(workload, cluster),
        ...addressesOf(workload, cluster).map((address) => checkAddress(address, cluster)),
      ]
      return found.flatMap((finding) => (finding ? [{ ...defaults, ...finding }] : []))
    })
}
