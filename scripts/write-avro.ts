// `npm run schemas` runs this after a change to a topic's contract.
import { mkdirSync, writeFileSync } from 'node:fs'
import { publishedSchemas } from '../schemas/topics.js'

const folder = new URL('../../schemas/avro/', import.meta.url)
mkdirSync(folder, { recursive: true })
for (const [name, text] of publishedSchemas()) writeFileSync(new URL(name, folder), text)
