import type { FastifyPluginAsync } from 'fastify'
import { z } from 'zod'
import { firstIssue, InputError } from '../../../schemas/errors.js'
import { parseTime } from '../../../schemas/exact-time.js'
import { resourceOf } from '../../../schemas/resource.js'
import { DEFAULT_ENVIRONMENT, EventKind, type EventRecord } from '../../../schemas/telemetry.js'
import type { Store } from '../../../store/store.js'
import { MAX_SKEW_MS } from '../../router/source-clock.js'
import { parseObject } from '../meaning/attributes.js'
import { type Accept, bodyOf, takeBytes } from './request.js'

const MAX_EVENT_BYTES = 16_384
const Name = z.string().trim().min(1).max(253)

const PostedEvent = z
  .strictObject({
    service: Name.optional(),
    node: Name.optional(),
    environment: Name.optional(),
    kind: EventKind.default('deploy'),
    version: z.union([Name, z.number().transform(String)]).optional(),
    text: z.string().max(2000).optional(),
    time: z.union([z.string(), z.number()]).optional(),
  })
  .refine(({ service, node }) => service ?? node, 'name the "service" or the "node" that changed')

/** `curl -d` calls everything a form, so the body says what it is. */
function readEvent(body: Buffer): z.infer<typeof PostedEvent> {
  const text = body.toString().trim()
  const fields = /^[{[]/.test(text) ? parseObject(text) : Object.fromEntries(new URLSearchParams(text))
  if (!fields) throw new InputError('the body must be one JSON object, or a form')
  const { data, error } = PostedEvent.safeParse(fields)
  if (error) throw new InputError(firstIssue(error))
  return data
}

/** An event in an environment of its own would explain nothing. */
function soleEnvironment(known: string[]): string {
  if (known.length > 1) throw new InputError(`name the "environment": one of ${known.slice(0, 20).join(', ')}`)
  return known[0] ?? DEFAULT_ENVIRONMENT
}

/** Deploys and other changes, for one curl in a pipeline. */
export function eventRoutes(accept: Accept, store: Store): FastifyPluginAsync {
  return async (routes) => {
    takeBytes(routes)
    routes.post('/api/events', { bodyLimit: MAX_EVENT_BYTES }, async (request) => {
      const { kind, time, text: given, ...subject } = readEvent(bodyOf(request))
      const known = await store.environments()
      const environment = subject.environment ?? soleEnvironment(known.map((extent) => extent.environment))
      const timeMs = time === undefined ? Date.now() : parseTime('time', time)
      if (timeMs > Date.now() + MAX_SKEW_MS) throw new InputError('time: it is in the future')
      if (time !== undefined && timeMs < Math.max(1, ...known.map(({ latestEndMs }) => latestEndMs))) {
        throw new InputError('time: its window has closed; post the event as the change begins, and leave the time out')
      }
      const text = [subject.version && `version ${subject.version}`, given].filter(Boolean).join(': ') || kind
      const resource = resourceOf({ ...subject, environment })
      const record: EventRecord = { signal: 'event', timeUs: Math.round(timeMs * 1000), resource, kind, text }
      await accept([record])
      return { environment, time: new Date(timeMs).toISOString() }
    })
  }
}
