import type { Notification } from '../../../schemas/alert-notification.js'
import type { Sink } from './sink.js'
import { alertList, confidenceOf, cut, facts, nextSteps, oneLine, title } from './text.js'

/** Slack's "Rate limits": one message a second to an incoming webhook. */
const INTERVAL_MS = 1000
/** Slack's Block Kit reference. Its limit of 50 blocks is far off: a message has at most seven. */
const MAX_SECTION_CHARACTERS = 3000
const MAX_HEADER_CHARACTERS = 150

const PREFIXES: Record<Notification['event'], string> = { opened: '', revised: 'Revised: ', resolved: 'Resolved: ' }

const escaped = (text: string): string => text.replaceAll('&', '&amp;').replaceAll('<', '&lt;').replaceAll('>', '&gt;')

/** Cut after escaping, which lengthens it, and never within an escape. */
function plain(lines: string[], maxCharacters: number): { type: 'plain_text'; text: string; emoji: false } {
  const text = cut(escaped(lines.map(oneLine).join('\n')), maxCharacters).replace(/&[a-z]*…$/, '…')
  return { type: 'plain_text', text, emoji: false }
}

function message(notification: Notification): object {
  const { event, link, diagnosis } = notification
  const { summary, severity, startedAt, resolvedAt } = diagnosis
  const header = plain([PREFIXES[event] + title(diagnosis)], MAX_HEADER_CHARACTERS)
  const alerts = alertList(notification)
  const period = resolvedAt ? `from ${startedAt} to ${resolvedAt}` : `since ${startedAt}`
  const sections = [
    [summary],
    [`Severity ${severity}, confidence ${confidenceOf(diagnosis)}, ${period}`],
    event === 'resolved' ? [] : facts(diagnosis).map((fact) => `• ${fact}`),
    event === 'resolved' ? [] : nextSteps(diagnosis).map((step, index) => `${index + 1}. ${step}`),
    alerts ? [`Alerts: ${alerts}`] : [],
  ].filter((lines) => lines.some(Boolean))
  return {
    text: header.text,
    mrkdwn: false,
    unfurl_links: false,
    blocks: [
      { type: 'header', text: header },
      ...sections.map((lines) => ({ type: 'section', text: plain(lines, MAX_SECTION_CHARACTERS) })),
      { type: 'section', text: { type: 'mrkdwn', verbatim: true, text: `<${escaped(link)}|Open the incident>` } },
    ],
  }
}

export function slackSink(url: string): Sink {
  const request: Sink['request'] = (notification) => ({ url, body: JSON.stringify(message(notification)) })
  return { pages: false, intervalMs: INTERVAL_MS, request }
}
