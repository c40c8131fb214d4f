import { DateTime } from 'luxon'
import type { TimeRange } from '../../activities/intent/exact-time.js'
import { type Intent, interpret, type Setting } from '../../activities/intent/interpret.js'
import { warn } from '../render/terminal.js'
import type { Query } from './queries.js'

function describe({ fromMs, toMs, zone, failures }: Intent): string {
  const [from, to] = [fromMs, toMs].map((ms) => DateTime.fromMillis(ms, { zone }).toFormat('yyyy-MM-dd HH:mm:ss'))
  return `${from} to ${to} ${zone}${failures > 1 ? `, with ${failures} failures` : ''}`
}

/** Refuses an unreadable question at once, before any file is read. The range is settled once the recording's is known. */
export function ask(question: string, setting: Setting): (recording: TimeRange) => Query[] {
  interpret(question, setting)
  return (recording) => {
    const intent = interpret(question, { ...setting, recording })
    warn(`understood as ${describe(intent)}`)
    return [intent]
  }
}
