import { lasting } from '../../io/time-text.js'
import type { Config } from '../../schemas/config/config.js'
import { EnvironmentError, InputError } from '../../schemas/errors.js'
import type { TimeRange } from '../../schemas/exact-time.js'
import { type Destination, Intake } from '../intake.js'
import { liveSources } from './live.js'

const MIN_HISTORY_MS = 30 * 60_000
const MAX_HISTORY_MS = 2 * 3_600_000
const MAX_RANGE_MS = 25 * 3_600_000

/** The range and, as its baseline, about as long a time before it. */
function withHistory({ fromMs, toMs }: TimeRange): TimeRange {
  if (toMs - fromMs > MAX_RANGE_MS) {
    throw new InputError(`${lasting(toMs - fromMs)} is too long to fetch; ask about at most a day`)
  }
  if (fromMs >= Date.now()) throw new InputError(`the range begins in the future, at ${new Date(fromMs).toISOString()}`)
  const historyMs = Math.min(MAX_HISTORY_MS, Math.max(MIN_HISTORY_MS, toMs - fromMs))
  return { fromMs: fromMs - historyMs, toMs: Math.min(toMs, Date.now()) }
}

/** Reads a range from each configured server, as if each were a file. One that fails is named in `degraded`. */
export async function fetchRange(
  asked: TimeRange,
  config: Config,
  destination: Destination,
): Promise<{ intakes: Intake[]; degraded: string[]; failures: string[] }> {
  const range = withHistory(asked)
  const reads = liveSources(config).map(async (source) => {
    const intake = new Intake(source.title, {}, destination)
    const [degraded, failures] = [new Set<string>(), [] as string[]]
    try {
      await source.read(range, {
        add: (records) => {
          for (const record of records) intake.row(intake.position + 1, record, () => intake.add(record))
        },
        degrade: (message) => degraded.add(message),
      })
      if (intake.isEmpty) degraded.add(`${source.title} has nothing in this range`)
    } catch (error) {
      if (!(error instanceof EnvironmentError)) throw error
      failures.push(error.message)
    }
    return { intake, degraded: [...failures, ...degraded], failures }
  })
  const all = await Promise.all(reads)
  return {
    intakes: all.map(({ intake }) => intake),
    degraded: all.flatMap(({ degraded }) => degraded),
    failures: all.flatMap(({ failures }) => failures),
  }
}
