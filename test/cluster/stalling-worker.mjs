// A real worker on the built code whose first save never returns, so that a test can kill it in mid-investigation.

import { Config } from '../../dist/schemas/config/config.js'
import { startWorker } from '../../dist/service/temporal/worker.js'
import { openStore } from '../../dist/store/store.js'

const [location, settings] = process.argv.slice(2)
const store = await openStore(location)
store.diagnoses.add = () => new Promise(() => process.send('stalled'))
process.on('disconnect', () => process.exit(1))
const worker = await startWorker({ settings: JSON.parse(settings), store, config: Config.parse({}), publish() {} })
await worker.done
