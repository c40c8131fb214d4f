// `npm run reference` runs this after a change to a command or to the configuration.
import { writeFileSync } from 'node:fs'
import { reference } from './reference.js'

writeFileSync(new URL('../../docs/reference.md', import.meta.url), reference())
