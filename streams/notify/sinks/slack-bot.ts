import { z } from 'zod'
import { DeliveryFailure } from './post.js'
import type { Attempt, Sink } from './sink.js'
import { slackMessage, slackReply } from './slack.js'

export const SLACK_API = 'https://slack.com/api'
/** Slack's "Rate limits": one message a second to a channel, and 50 calls of chat.update a minute. */
const INTERVAL_MS = 60_000 / 50
/** These refuse the message itself. Any other error may pass, if only once someone invites the bot or renews its token. */
const FINAL_ERRORS = ['invalid_blocks', 'invalid_blocks_format', 'msg_too_long', 'msg_blocks_too_long', 'no_text']
/** The incident's message has been deleted or can no longer be edited. */
const LOST_MESSAGE = ['message_not_found', 'cant_update_message', 'edit_window_closed', 'channel_not_found']

/** The Web API answers 200 to a call that failed, too. The pattern keeps anything but an error code out of the log. */
const Answer = z.union([
  z.object({ ok: z.literal(true), channel: z.string(), ts: z.string() }),
  z.object({ ok: z.literal(false), error: z.string().regex(/^[a-z_]{1,50}$/) }),
])

/** One message for each incident, which is kept up to date. Each piece of news is a reply in its thread. */
export function slackBotSink(apiUrl: string, token: string, channel: string): Sink {
  async function call({ post }: Attempt, method: string, fields: object): Promise<{ channel: string; ts: string }> {
    const url = `${apiUrl.replace(/\/+$/, '')}/${method}`
    const headers = { authorization: `Bearer ${token}`, 'content-type': 'application/json; charset=utf-8' }
    const { data } = Answer.safeParse(await post({ url, headers, body: JSON.stringify(fields), readsAnswer: true }))
    if (!data) throw new DeliveryFailure("an answer that is not Slack's")
    if (!data.ok) throw new DeliveryFailure(data.error, FINAL_ERRORS.includes(data.error))
    return { channel: data.channel, ts: data.ts }
  }

  return {
    pages: false,
    edits: true,
    intervalMs: INTERVAL_MS,
    async send(notification, attempt) {
      const { receipt } = attempt
      const message = slackMessage(notification, notification.diagnosis.resolvedAt ? 'Resolved: ' : '')
      const start = () => call(attempt, 'chat.postMessage', { channel, ...message })
      if (!receipt?.ts) return start()
      try {
        // The edit comes first because it is safe to repeat, and the reply is not.
        await call(attempt, 'chat.update', { ...receipt, text: message.text, blocks: message.blocks })
      } catch (error) {
        if (!(error instanceof DeliveryFailure && LOST_MESSAGE.includes(error.message))) throw error
        return notification.quiet ? receipt : start()
      }
      if (notification.quiet) return receipt
      // An incident that reopens is shown in the channel too.
      const thread = {
        channel: receipt.channel,
        thread_ts: receipt.ts,
        reply_broadcast: notification.event === 'opened',
      }
      await call(attempt, 'chat.postMessage', { ...thread, ...slackReply(notification) })
      return receipt
    },
  }
}
