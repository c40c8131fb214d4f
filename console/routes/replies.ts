import { createHash } from 'node:crypto'
import type { FastifyReply } from 'fastify'
import { errorPage } from '../pages/frame.js'

export const sendPage = (reply: FastifyReply, page: string): FastifyReply =>
  reply.type('text/html; charset=utf-8').send(page)

/** An open page asks again every two seconds, so one that is slow to draw is drawn only when its `state` has changed. */
export async function sendUnlessSame(
  reply: FastifyReply,
  state: unknown,
  draw: () => Promise<string>,
): Promise<FastifyReply> {
  const etag = `"${createHash('sha256').update(JSON.stringify(state)).digest('base64url')}"`
  reply.header('etag', etag)
  return reply.request.headers['if-none-match'] === etag ? reply.code(304).send() : sendPage(reply, await draw())
}

/** As a page to a browser, and as JSON to any other client. */
export function sendRefusal(reply: FastifyReply, message: string): FastifyReply {
  return reply.request.headers.accept?.includes('text/html')
    ? sendPage(reply, errorPage(message))
    : reply.send({ message })
}
