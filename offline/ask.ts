import { DateTime } from 'luxon'
import { type Ask, createAsk } from '../activities/model/ask.js'
import { ModelError } from '../activities/model/error.js'
import { withRetries } from '../activities/model/limits.js'
import { modelFor } from '../activities/model/settings.js'
import { redactNote } from '../analysis/redaction/note.js'
import { warn } from '../io/terminal.js'
import type { Config } from '../schemas/config/config.js'
import { InputError } from '../schemas/errors.js'
import type { TimeRange } from '../schemas/exact-time.js'
import { type Intent, interpret, type Setting } from './intent/interpret.js'
import { rephrase } from './intent/rephrase.js'
import type { Query } from './queries.js'

function describe({ fromMs, toMs, zone, failures }: Intent): string {
  const [from, to] = [fromMs, toMs].map((ms) => DateTime.fromMillis(ms, { zone }).toFormat('yyyy-MM-dd HH:mm:ss'))
  return `${from} to ${to} ${zone}${failures > 1 ? `, with ${failures} failures` : ''}`
}

/** The question itself if the rules can read it; else the model's wording of it, if one is named. */
async function readable(question: string, setting: Setting, config: Config, askModel: Ask): Promise<string> {
  try {
    interpret(question, setting)
    return question
  } catch (refusal) {
    if (!(refusal instanceof InputError) || !modelFor(config, 'intent')) throw refusal
    try {
      const rephrased = await rephrase(askModel, redactNote(question, config) ?? '', setting)
      interpret(rephrased, setting)
      return rephrased
    } catch (error) {
      if (!(error instanceof ModelError || error instanceof InputError)) throw error
      throw error.message ? new InputError(`${refusal.message} (the model could not help: ${error.message})`) : refusal
    }
  }
}

/** Refuses an unreadable question at once, before any file is read. The range is settled once the recording's is known. */
export async function ask(
  asked: string,
  config: Config,
  askModel: Ask = withRetries(createAsk(config)),
): Promise<(recording?: TimeRange) => Query[]> {
  const setting = { ...config.input, nowMs: Date.now() }
  const question = await readable(asked, setting, config, askModel)
  return (recording) => {
    const intent = interpret(question, { ...setting, recording })
    warn(`understood${question === asked ? '' : ', with the model,'} as ${describe(intent)}`)
    return [intent]
  }
}
