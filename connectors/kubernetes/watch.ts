import { setMaxListeners } from 'node:events'
import { setTimeout as sleep } from 'node:timers/promises'
import { type Change, changesBetween } from '../../analysis/kubernetes/changes.js'
import { Cluster } from '../../analysis/kubernetes/cluster.js'
import { objectRedactor } from '../../analysis/kubernetes/redact.js'
import { type ClusterObject, type Kind, objectKey } from '../../schemas/cluster-objects.js'
import type { ClusterUpdate, Listing } from '../../schemas/cluster-state.js'
import type { Config } from '../../schemas/config/config.js'
import { messageOf } from '../../schemas/errors.js'
import { ApiError, type KubernetesApi, type Receiver } from './api.js'
import { nameOf, type Scope, scopesFor } from './resources.js'

/** The kinds whose edits are shown as changes. */
export const EDITED_KINDS: Kind[] = ['Deployment', 'StatefulSet', 'DaemonSet', 'ConfigMap', 'Service']

export interface WatchOptions {
  config: Config
  warn(fields: object, message: string): void
  /** What an earlier watch last saw, so that edits made in between are changes too. */
  previous?: ClusterObject[]
  /** The first wait after a failure. It doubles up to 30 times that, which is also how often a missing right is tried. */
  retryMs?: number
}

/** What has happened since the last look. Objects are JSON, which takes a fraction of the memory. */
export interface Progress {
  changed: string[]
  deleted: ClusterUpdate['deleted']
  listed: Listing[]
  changes: Change[]
  total: number
}

interface Followed {
  scope: Scope
  objects: Map<string, string>
  /** 'absent': the right or the kind is missing. */
  state: 'starting' | 'current' | 'failing' | 'absent'
  lastWarning: string
}

const parse = (json: string): ClusterObject => JSON.parse(json)

/** Keeps a redacted copy of a cluster's objects up to date. */
export class ClusterWatch {
  private readonly followed: Followed[]
  private readonly redact: ReturnType<typeof objectRedactor>
  private readonly previous: Map<string, ClusterObject>
  private readonly changed = new Map<string, string>()
  private readonly deleted = new Map<string, Progress['deleted'][number]>()
  private changes: Change[] = []

  constructor(
    private readonly api: Pick<KubernetesApi, 'list' | 'watch'>,
    private readonly options: WatchOptions,
  ) {
    const { config, previous = [] } = options
    this.followed = scopesFor(config.kubernetes.namespaces).map((scope) => ({
      scope,
      objects: new Map(),
      state: 'starting',
      lastWarning: '',
    }))
    this.redact = objectRedactor(config)
    this.previous = new Map(previous.map((object) => [objectKey(object), object]))
  }

  /** Every kind has been tried, and the API server answers. */
  get isCurrent(): boolean {
    const blocks = ({ scope, state }: Followed): boolean =>
      state === 'starting' || (state === 'failing' && scope.kind === 'Pod')
    return !this.followed.some(blocks) && this.followed.some(({ state }) => state === 'current')
  }

  /** Follows every kind until the signal aborts. */
  async run(signal: AbortSignal): Promise<void> {
    const shared = AbortSignal.any([signal])
    setMaxListeners(0, shared)
    await Promise.all(this.followed.map((followed) => this.follow(followed, shared)))
  }

  /** With `everything`, all objects count as changed. */
  take(everything: boolean): Progress {
    const all = this.followed.flatMap(({ objects }) => [...objects.values()])
    const progress = {
      changed: everything ? all : [...this.changed.values()],
      deleted: everything ? [] : [...this.deleted.values()],
      listed: this.followed
        .filter(({ state }) => state === 'current')
        .map(({ scope: { kind, namespace } }) => ({ kind, namespace })),
      changes: this.changes,
      total: all.length,
    }
    this.changed.clear()
    this.deleted.clear()
    this.previous.clear()
    this.changes = []
    return progress
  }

  private async follow(followed: Followed, signal: AbortSignal): Promise<void> {
    const { scope } = followed
    const { retryMs = 1000 } = this.options
    let version: string | undefined
    let failures = 0
    const receiver = {
      onObject: (object: ClusterObject, isDeleted: boolean) =>
        isDeleted ? this.remove(followed, objectKey(object)) : this.put(followed, object),
      onInvalid: (reason: string) => this.warn(followed, { reason }, 'an object of the cluster cannot be read'),
      onVersion: (reached: string) => {
        version = reached || version
        failures = 0
      },
    }
    while (!signal.aborted) {
      let verb = 'list'
      const startedMs = Date.now()
      try {
        version ??= await this.list(followed, receiver, signal)
        followed.state = 'current'
        verb = 'watch'
        await this.api.watch(scope, version, receiver, signal)
        followed.lastWarning = ''
        failures = 0
      } catch (error) {
        if (signal.aborted) return
        const status = error instanceof ApiError ? error.status : 0
        // A watch that was cut off resumes where it was. After any other failure, such as a 410, the kind is listed again.
        if (status !== 0 || failures > 0) version = undefined
        failures = status === 403 || status === 404 ? Number.POSITIVE_INFINITY : status === 410 ? 0 : failures + 1
        if (status !== 410) this.onFailure(followed, verb, status, error)
      }
      const waitMs = retryMs * Math.min(30, 2 ** Math.max(0, failures - 1)) - (failures ? 0 : Date.now() - startedMs)
      if (waitMs > 0) await sleep(waitMs, undefined, { signal }).catch(() => {})
    }
  }

  private onFailure(followed: Followed, verb: string, status: number, error: unknown): void {
    const resource = nameOf(followed.scope)
    if (status === 403) {
      const outcome = verb === 'list' ? 'going on without them' : 'listing them now and then instead'
      this.warn(followed, { verb, resource }, `no right to ${verb} ${resource}; ${outcome}`)
    } else if (status !== 404 && (verb === 'list' || status !== 0)) {
      // When the API server is gone, the pods' warning speaks for every kind.
      if (status !== 0 || followed.scope.kind === 'Pod')
        this.warn(followed, { resource, reason: messageOf(error) }, `cannot ${verb} ${resource}; trying again`)
    }
    if (verb !== 'list') return
    followed.state = status === 403 || status === 404 ? 'absent' : 'failing'
    if (followed.state === 'absent') for (const key of followed.objects.keys()) this.remove(followed, key)
  }

  private async list(followed: Followed, receiver: Receiver, signal: AbortSignal): Promise<string> {
    const gone = new Set(followed.objects.keys())
    const onObject = (object: ClusterObject): void => {
      gone.delete(objectKey(object))
      this.put(followed, object)
    }
    const version = await this.api.list(followed.scope, { ...receiver, onObject }, signal)
    for (const key of gone) this.remove(followed, key)
    return version
  }

  private put({ objects }: Followed, object: ClusterObject): void {
    const key = objectKey(object)
    const known = objects.get(key)
    this.redact(object)
    const before = EDITED_KINDS.includes(object.kind) ? (known ? parse(known) : this.previous.get(key)) : undefined
    if (before) {
      const { metadata } = object
      // managedFields does not date every edit, such as the removal of a field.
      const editedAt =
        before.metadata.generation === metadata.generation ? before.metadata.updatedAt : new Date().toISOString()
      metadata.updatedAt = [metadata.updatedAt, editedAt].filter(Boolean).sort().at(-1)
      this.changes.push(
        ...changesBetween(before, object, Date.now(), () => this.controllersIn(metadata.namespace, before)),
      )
    }
    const json = JSON.stringify(object)
    if (json === known) return
    objects.set(key, json)
    this.changed.set(key, json)
    this.deleted.delete(key)
  }

  private remove({ objects }: Followed, key: string): void {
    const known = objects.get(key)
    if (!known) return
    const { kind, metadata } = parse(known)
    objects.delete(key)
    this.changed.delete(key)
    this.deleted.set(key, { kind, namespace: metadata.namespace, name: metadata.name })
  }

  /** Enough of a namespace to tell whose an edited object is. */
  private controllersIn(namespace: string, edited: ClusterObject): Cluster {
    const kinds: Kind[] = ['Deployment', 'ReplicaSet', 'StatefulSet', 'DaemonSet']
    const objects = this.followed
      .filter(({ scope }) => kinds.includes(scope.kind))
      .flatMap(({ scope, objects }) => [...objects].filter(([key]) => key.startsWith(`${scope.kind}/${namespace}/`)))
      .map(([, json]) => parse(json))
    const earlier = [...this.previous.values()].filter(({ metadata }) => metadata.namespace === namespace)
    return new Cluster({ atMs: Date.now(), objects: [...earlier, ...objects, edited], listed: [], logs: [] })
  }

  private warn(followed: Followed, fields: object, message: string): void {
    if (followed.lastWarning !== message) this.options.warn(fields, message)
    followed.lastWarning = message
  }
}
