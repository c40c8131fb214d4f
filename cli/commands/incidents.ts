import { type Command, InvalidArgumentError, Option } from 'commander'
import { loadConfig } from '../../io/config.js'
import { plain, warn } from '../../io/terminal.js'
import { clockTime } from '../../io/time-text.js'
import type { Config } from '../../schemas/config/config.js'
import type { Diagnosis } from '../../schemas/diagnosis.js'
import { InputError } from '../../schemas/errors.js'
import { Feedback } from '../../schemas/feedback.js'
import type { Store } from '../../store/store.js'
import { findDiagnosis } from '../incident-id.js'
import { printDiagnosis } from '../render/diagnosis.js'
import { describeJudgement, type ListedIncident, renderIncidents } from '../render/incidents.js'

interface Flags {
  limit: number
  json?: boolean
  markdown?: boolean
  store?: string
  config?: string
}

function parseLimit(text: string): number {
  if (!/^[1-9]\d{0,5}$/.test(text)) throw new InvalidArgumentError('expected a whole number from 1 to 999999')
  return Number(text)
}

async function withFeedback(store: Store, diagnosis: Diagnosis): Promise<ListedIncident> {
  return { ...diagnosis, feedback: Feedback.optional().parse(await store.knowledge.feedback(diagnosis.incidentId)) }
}

async function show(store: Store, id: string, flags: Flags): Promise<void> {
  const incident = await withFeedback(store, await findDiagnosis(store, id))
  printDiagnosis(incident, flags)
  if (flags.json) return
  for (const feedback of await store.knowledge.feedbackHistory(incident.incidentId)) {
    const { givenAtMs, by, note } = feedback
    const given = `(${clockTime(givenAtMs)}${by ? `, by ${by}` : ''})`
    console.log(plain(`Feedback: ${describeJudgement(feedback)}.${note ? ` Note: ${note}` : ''} ${given}`))
  }
}

async function printPostmortem(store: Store, config: Config, id: string): Promise<void> {
  const { readPostmortem } = await import('../../console/incident-record.js')
  const { markdownReport } = await import('../../console/markdown.js')
  process.stdout.write(markdownReport(await readPostmortem(store, config, await findDiagnosis(store, id))))
}

async function list(store: Store, flags: Flags): Promise<void> {
  const latest = await store.diagnoses.latest(flags.limit + 1)
  const incidents = await Promise.all(latest.slice(0, flags.limit).map((diagnosis) => withFeedback(store, diagnosis)))
  if (flags.json) for (const incident of incidents) printDiagnosis(incident, flags)
  else console.log(incidents.length ? renderIncidents(incidents) : 'No incidents yet.')
  if (latest.length > flags.limit) warn(`these are the latest ${flags.limit}; raise --limit for older ones`)
}

export function register(program: Command): void {
  program
    .command('incidents')
    .description('list the incidents, newest first, or show one')
    .argument('[id]', "an incident's id, or the start of it")
    .option('--limit <count>', 'how many to list', parseLimit, 50)
    .option('--json', 'print each latest diagnosis as one line of JSON')
    .addOption(new Option('--markdown', "print one incident's postmortem").conflicts('json'))
    .option('--store <file>', 'the store to read (default: that of "run")')
    .option('--config <file>', 'the configuration file')
    .action(async (id: string | undefined, flags: Flags) => {
      if (flags.markdown && id === undefined) throw new InputError('--markdown needs the id of an incident')
      const config = loadConfig(flags.config)
      const { storeLocation, openExistingStore } = await import('../../store/open.js')
      const store = await openExistingStore(flags.store ?? storeLocation(config))
      try {
        if (id === undefined) await list(store, flags)
        else await (flags.markdown ? printPostmortem(store, config, id) : show(store, id, flags))
      } finally {
        await store.close()
      }
    })
}
