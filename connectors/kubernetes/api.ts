import { existsSync } from 'node:fs'
import { request as httpRequest, type IncomingMessage } from 'node:http'
import { request as httpsRequest, type RequestOptions } from 'node:https'
import { homedir } from 'node:os'
import { delimiter, join } from 'node:path'
import { text } from 'node:stream/consumers'
import type { KubeConfig, Watch } from '@kubernetes/client-node'
import { z } from 'zod'
import { type ClusterObject, parseClusterObject } from '../../schemas/cluster-objects.js'
import type { Config } from '../../schemas/config/config.js'
import { EnvironmentError, InputError, messageOf } from '../../schemas/errors.js'
import { isUseful, pathOf, type Scope } from './resources.js'

const REQUEST_TIMEOUT_MS = 30_000
const WATCH_SECONDS = 300

const RawObject = z.record(z.string(), z.unknown())
const Versioned = z.object({ resourceVersion: z.string().default(''), continue: z.string().optional() }).prefault({})
const Page = z.object({ metadata: Versioned, items: z.array(RawObject).nullish() })
const Notice = z.object({ metadata: Versioned, code: z.number().optional(), message: z.string().optional() })

/** `status` is 0 if no answer came. */
export class ApiError extends EnvironmentError {
  constructor(
    message: string,
    readonly status: number,
  ) {
    super(message)
  }
}

export interface Receiver {
  onObject(object: ClusterObject, isDeleted: boolean): void
  /** An object that Faultline's schema refuses. */
  onInvalid(reason: string): void
}

async function loadKubeConfig({ kubeconfig, context }: Config['kubernetes']): Promise<KubeConfig> {
  const listed = (process.env.KUBECONFIG || join(homedir(), '.kube', 'config')).split(delimiter)
  const [first, ...others] = kubeconfig ? [kubeconfig] : listed.filter((path) => existsSync(path))
  // The client's own default would end at http://localhost:8080, whatever listens there.
  if (!first && (process.env.KUBECONFIG || !process.env.KUBERNETES_SERVICE_HOST)) {
    throw new InputError(`there is no kubeconfig at ${listed.join(' or ')}; set KUBECONFIG or kubernetes.kubeconfig`)
  }
  const { KubeConfig } = await import('@kubernetes/client-node')
  const config = new KubeConfig()
  try {
    if (first) config.loadFromFile(first)
    else config.loadFromCluster()
    for (const path of others) {
      const other = new KubeConfig()
      other.loadFromFile(path)
      config.mergeConfig(other, Boolean(config.currentContext))
    }
  } catch (error) {
    // A YAML error goes on to quote the file, tokens and all.
    throw new InputError(
      `cannot read the kubeconfig ${[first, ...others].join(', ')}: ${messageOf(error).split('\n')[0]}`,
    )
  }
  if (context) config.setCurrentContext(context)
  if (config.getCurrentCluster()) return config
  const names =
    config
      .getContexts()
      .map(({ name }) => name)
      .join(', ') || 'none'
  throw new InputError(
    `the kubeconfig has no ${config.currentContext ? `context "${config.currentContext}"` : 'current context'}; it has ${names}`,
  )
}

/** Reads from an API server, and only reads. The official client finds it, signs in and watches. */
export class KubernetesApi {
  private constructor(
    private readonly config: KubeConfig,
    private readonly watcher: Watch,
  ) {}

  static async open(settings: Config['kubernetes']): Promise<KubernetesApi> {
    const config = await loadKubeConfig(settings)
    return new KubernetesApi(config, new (await import('@kubernetes/client-node')).Watch(config))
  }

  get server(): string {
    return this.config.getCurrentCluster()?.server.replace(/\/$/, '') ?? ''
  }

  /** That of the context, or of the pod that this runs in. */
  get namespace(): string {
    return this.config.getContextObject(this.config.currentContext)?.namespace?.trim() || 'default'
  }

  /** The client's typed calls would turn each page into classes with other field names, several times more slowly. */
  async get(path: string, query: Record<string, string>, signal?: AbortSignal): Promise<string> {
    let response: IncomingMessage
    let body: string
    try {
      const url = new URL(`${this.server}${path}?${new URLSearchParams(query)}`)
      const options: RequestOptions = { signal, timeout: REQUEST_TIMEOUT_MS }
      await this.config.applyToHTTPSOptions(options)
      response = await new Promise((resolve, reject) => {
        const request = (url.protocol === 'http:' ? httpRequest : httpsRequest)(url, options, resolve)
        request.on('timeout', () => request.destroy(new Error(`no answer in ${REQUEST_TIMEOUT_MS / 1000} s`)))
        request.on('error', reject).end()
      })
      body = await text(response)
    } catch (error) {
      throw this.failure(messageOf(error), 0)
    }
    if (response.statusCode === 200) return body
    throw this.failure(`${response.statusCode} ${response.statusMessage}`, response.statusCode ?? 0)
  }

  /** Gives the version from which to watch. */
  async list(scope: Scope, receiver: Receiver, signal?: AbortSignal): Promise<string> {
    // A ConfigMap may hold a megabyte.
    const limit = scope.kind === 'ConfigMap' ? '50' : '500'
    for (let next = ''; ; ) {
      const body = await this.get(pathOf(scope), { limit, ...(next && { continue: next }) }, signal)
      const { metadata, items } = this.pageIn(body)
      for (const item of items ?? []) receive(scope, item, false, receiver)
      if (!metadata.continue) return metadata.resourceVersion
      next = metadata.continue
    }
  }

  /** Follows changes until the server ends the watch, as it does every few minutes. `onVersion` hears where to resume. */
  watch(
    scope: Scope,
    version: string,
    receiver: Receiver & { onVersion(version: string): void },
    signal: AbortSignal,
  ): Promise<void> {
    return new Promise((resolve, reject) => {
      let isOver = false
      const end = (error?: ApiError): void => {
        if (isOver) return
        isOver = true
        clearTimeout(deadline)
        signal.removeEventListener('abort', stop)
        void started.then(
          (controller) => controller.abort(),
          () => {},
        )
        if (error) reject(error)
        else resolve()
      }
      const stop = (): void => end()
      // A connection that died without a word would otherwise be waited on for ever.
      const deadline = setTimeout(stop, WATCH_SECONDS * 1000 + REQUEST_TIMEOUT_MS)
      signal.addEventListener('abort', stop)
      const onNotice = (type: string, value: Record<string, unknown>): void => {
        if (isOver) return
        const { metadata, code, message } = Notice.parse(value)
        if (type === 'ERROR') end(this.failure(message ?? 'the watch failed', code ?? 0))
        else {
          if (type !== 'BOOKMARK') receive(scope, value, type === 'DELETED', receiver)
          receiver.onVersion(metadata.resourceVersion)
        }
      }
      const onDone = (error?: (Error & { statusCode?: number }) | null): void =>
        end(error ? this.failure(error.message, error.statusCode ?? 0) : undefined)
      const query = { resourceVersion: version, allowWatchBookmarks: true, timeoutSeconds: WATCH_SECONDS }
      const started = this.watcher.watch(pathOf(scope), query, onNotice, onDone)
      started.catch(onDone)
    })
  }

  private pageIn(body: string): z.infer<typeof Page> {
    try {
      return Page.parse(JSON.parse(body))
    } catch {
      throw this.failure('its answer is not a list of objects', 0)
    }
  }

  private failure(reason: string, status: number): ApiError {
    const advice = status === 401 ? '; the credentials are wrong or have expired' : ''
    return new ApiError(`the Kubernetes API at ${this.server}: ${reason}${advice}`, status)
  }
}

function receive({ kind }: Scope, value: Record<string, unknown>, isDeleted: boolean, receiver: Receiver): void {
  const { data, error } = parseClusterObject({ ...value, kind })
  if (error)
    receiver.onInvalid(`a ${kind} was left out: ${error.issues[0]?.path.join('.')}: ${error.issues[0]?.message}`)
  else if (isUseful(data)) receiver.onObject(data, isDeleted)
}
