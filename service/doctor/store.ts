import { accessSync, constants, existsSync } from 'node:fs'
import { dirname } from 'node:path'
import { unmatchedPatterns } from '../../console/unmatched-patterns.js'
import { counted } from '../../io/terminal.js'
import type { Config } from '../../schemas/config/config.js'
import { InputError, messageOf } from '../../schemas/errors.js'
import { describeLocation, isPostgres } from '../../store/location.js'
import { openExistingStore, storeLocation } from '../../store/open.js'
import { type CheckResult, type Remedies, reachRemedies } from './check-result.js'

export const STORE_REMEDIES: Remedies = [
  [/password|role .* does not exist/i, 'Correct the user and password in store.location.'],
  [/database .* does not exist/i, 'Create the database, or correct its name in store.location.'],
  [
    /permission denied for|no schema has been selected/i,
    'Let this user create tables in the schema, or make it the owner of the database.',
  ],
  [
    /pg_hba/,
    "Add sslmode=verify-full to the URL's parameters, or let this machine in through the server's pg_hba.conf.",
  ],
  [/certificate/i, "Add sslrootcert=FILE to the URL's parameters, naming the authority of the server's certificate."],
  [/does not support SSL/i, 'Turn on TLS in the server, or remove sslmode from the URL.'],
  [
    /cannot write|not a database|is a folder/,
    'Set store.location or FAULTLINE_HOME to a place for Faultline alone, which this user may write.',
  ],
  ...reachRemedies('store.location'),
]

const nearestThatExists = (path: string): string => (existsSync(path) ? path : nearestThatExists(dirname(path)))

function checkWritable(path: string): void {
  try {
    const nearest = nearestThatExists(path)
    // The last slash makes a file where a folder should be an error.
    accessSync(nearest === path ? path : `${nearest}/`, constants.W_OK)
  } catch (error) {
    throw new InputError(`cannot write ${path}: ${messageOf(error)}`)
  }
}

export async function* checkStore(config: Config): AsyncGenerator<CheckResult> {
  const location = storeLocation(config)
  if (!isPostgres(location)) {
    checkWritable(location)
    if (!existsSync(location)) return yield { status: 'ok', text: `"run" will create ${location}` }
  }
  const store = await openExistingStore(location)
  try {
    const { openIncidents } = await store.figures(Date.now())
    yield {
      status: 'ok',
      text: `opened ${describeLocation(location)}, with ${counted(openIncidents, 'open incident')}`,
    }
    for (const text of await unmatchedPatterns(store, config)) yield { status: 'warn', text }
  } finally {
    await store.close()
  }
}
