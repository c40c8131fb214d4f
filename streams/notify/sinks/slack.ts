import type { Notification } from '../../../schemas/alert-notification.js'
import type { Sink } from './sink.js'
import { alertList, confidenceOf, cut, facts, nextSteps, oneLine, title } from './text.js'

/** Slack's "Rate limits": one message a second to an incoming webhook. */
const INTERVAL_MS = 1000
/** Slack's Block Kit reference. Its limit of 50 blocks is far off: a message has at most eight. */
const MAX_SECTION_CHARACTERS = 3000
const MAX_HEADER_CHARACTERS = 150

function prefixOf({ event, diagnosis }: Notification): string {
  return { opened: '', revised: diagnosis.correction ? 'Corrected: ' : 'Revised: ', resolved: 'Resolved: ' }[event]
}

const escaped = (text: string): string => text.replaceAll('&', '&amp;').replaceAll('<', '&lt;').replaceAll('>', '&gt;')

/** Cut after escaping, which lengthens it, and never within an escape. */
function plain(lines: string[], maxCharacters: number): { type: 'plain_text'; text: string; emoji: false } {
  const text = cut(escaped(lines.map(oneLine).join('\n')), maxCharacters).replace(/&[a-z]*…$/, '…')
  return { type: 'plain_text', text, emoji: false }
}

const section = (lines: string[]): object => ({ type: 'section', text: plain(lines, MAX_SECTION_CHARACTERS) })
const AS_PLAIN_TEXT = { mrkdwn: false, unfurl_links: false }

/** The whole incident as it stands. */
export function slackMessage(notification: Notification, prefix: string): { text: string; blocks: object[] } {
  const { link, diagnosis } = notification
  const { summary, harm = '', severity, startedAt, resolvedAt, correction } = diagnosis
  const header = plain([prefix + title(diagnosis)], MAX_HEADER_CHARACTERS)
  const alerts = alertList(notification)
  const period = resolvedAt ? `from ${startedAt} to ${resolvedAt}` : `since ${startedAt}`
  const sections = [
    [harm, summary].filter(Boolean),
    correction?.note ? [`Note: ${correction.note}`] : [],
    [`Severity ${severity}, confidence ${confidenceOf(diagnosis)}, ${period}`],
    resolvedAt ? [] : facts(diagnosis).map((fact) => `• ${fact}`),
    resolvedAt ? [] : nextSteps(diagnosis).map((step, index) => `${index + 1}. ${step}`),
    alerts ? [`Alerts: ${alerts}`] : [],
  ].filter((lines) => lines.some(Boolean))
  return {
    text: header.text,
    ...AS_PLAIN_TEXT,
    blocks: [
      { type: 'header', text: header },
      ...sections.map(section),
      { type: 'section', text: { type: 'mrkdwn', verbatim: true, text: `<${escaped(link)}|Open the incident>` } },
    ],
  }
}

/** One piece of news, for the thread of the incident's message. */
export function slackReply(notification: Notification): object {
  const { event, diagnosis } = notification
  const news = `${prefixOf(notification) || 'Reopened: '}${title(diagnosis)}, ${diagnosis.severity}`
  const lines = event === 'resolved' ? [news] : [news, diagnosis.summary]
  return { text: plain([news], MAX_HEADER_CHARACTERS).text, ...AS_PLAIN_TEXT, blocks: [section(lines)] }
}

/** An incoming webhook can neither edit nor thread, so each piece of news is a message of its own. */
export function slackSink(url: string): Sink {
  return {
    pages: false,
    intervalMs: INTERVAL_MS,
    async send(notification, { post }) {
      await post({ url, body: JSON.stringify(slackMessage(notification, prefixOf(notification))) })
      return undefined
    },
  }
}
