import type { FastifyReply } from 'fastify'
import { errorPage } from '../pages/frame.js'

export const sendPage = (reply: FastifyReply, page: string): FastifyReply =>
  reply.type('text/html; charset=utf-8').send(page)

/** As a page to a browser, and as JSON to any other client. */
export function sendRefusal(reply: FastifyReply, message: string): FastifyReply {
  return reply.request.headers.accept?.includes('text/html')
    ? sendPage(reply, errorPage(message))
    : reply.send({ message })
}
