import { existsSync, readdirSync, readFileSync } from 'node:fs'
import { parse } from 'yaml'
import { CatalogueFile } from '../schemas/catalogue.js'
import type { Config } from '../schemas/config/config.js'

let builtIn: CatalogueFile[] | undefined

function readBuiltIn(): CatalogueFile[] {
  // The compiled file lies one folder deeper than its source.
  const beside = new URL('../catalogue/', import.meta.url)
  const folder = existsSync(beside) ? beside : new URL('../../catalogue/', import.meta.url)
  return readdirSync(folder)
    .sort()
    .map((name) => CatalogueFile.parse(parse(readFileSync(new URL(name, folder), 'utf8'))))
}

/** The user's rows, and then those that come with Faultline. */
export function catalogueFiles({ catalogue }: Config): CatalogueFile[] {
  builtIn ??= readBuiltIn()
  return [{ defaults: {}, exporter: false, rows: catalogue }, ...builtIn]
}
