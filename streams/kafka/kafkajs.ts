// Faultline patches kafkajs, so it loads a copy of its own. The program that imports Faultline keeps the original.
import { readFileSync } from 'node:fs'
import { createRequire } from 'node:module'
import { compileFunction } from 'node:vm'
import type * as KafkaJs from 'kafkajs'
import { entry } from '../../analysis/collections.js'

const { resolve } = createRequire(import.meta.url)
const modules = new Map<string, { exports: unknown }>()

/** As `require`, but with a cache of its own. */
function load(path: string): { exports: unknown } {
  const loaded = modules.get(path)
  if (loaded) return loaded
  const module = { exports: {} }
  modules.set(path, module)
  const nodeRequire = createRequire(path)
  // kafkajs requires modules anew for each request, and resolving a name reads the disk.
  const paths = new Map<string, string>()
  function require(name: string): unknown {
    const found = entry(paths, name, () => nodeRequire.resolve(name))
    return found.endsWith('.js') ? load(found).exports : nodeRequire(name)
  }
  const run = compileFunction(readFileSync(path, 'utf8'), ['exports', 'require', 'module'], { filename: path })
  run.call(module.exports, module.exports, require, module)
  return module
}

/** One of the copy's modules, by its path under src/. Assign to `exports` to replace it for later importers. */
export const kafkajsModule = <Exports>(name: string): { exports: Exports } =>
  load(resolve(`kafkajs/src/${name}`)) as { exports: Exports }

export const kafkajs = load(resolve('kafkajs')).exports as typeof KafkaJs
