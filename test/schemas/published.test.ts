import { readFileSync } from 'node:fs'
import { expect, it } from 'vitest'
import { publishedSchemas } from '../../schemas/topics.js'

it.each(publishedSchemas())('schemas/avro/%s matches its contract', (name, text) => {
  const published = readFileSync(new URL(`../../schemas/avro/${name}`, import.meta.url), 'utf8')
  expect(JSON.parse(published), 'run: npm run schemas').toEqual(JSON.parse(text))
})
