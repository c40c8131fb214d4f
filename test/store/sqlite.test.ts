import { join } from 'node:path'
import Libsql from 'libsql'
import { temporaryFolder } from '../workflows/scenario.js'
import { storeContract } from './contract.js'

storeContract({
  place: async () => join(temporaryFolder(), 'store.db'),
  execute: async (path, statement) => new Libsql(path).exec(statement),
})
