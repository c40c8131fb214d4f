import { join } from 'node:path'
import Libsql from 'libsql'
import { temporaryFolder } from '../workflows/scenario.js'
import { storeContract } from './contract.js'
import { seriesContract } from './series-contract.js'

const engine = {
  place: async () => join(temporaryFolder(), 'store.db'),
  execute: async (path, statement) => new Libsql(path).exec(statement),
}

storeContract(engine)
seriesContract(engine)
