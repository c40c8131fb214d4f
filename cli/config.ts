import { existsSync, readFileSync } from 'node:fs'
import { homedir } from 'node:os'
import { join, resolve } from 'node:path'
import { parse } from 'yaml'
import type { z } from 'zod'
import { Config } from '../schemas/config/config.js'
import { InputError, messageOf } from '../schemas/errors.js'

/** Where `run` keeps its store and the data of its local services. */
export function faultlineHome(): string {
  return resolve(process.env.FAULTLINE_HOME || join(homedir(), '.faultline'))
}

function describe(issue: z.core.$ZodIssue): string {
  if (issue.code !== 'unrecognized_keys') return `${issue.path.join('.') || 'the top level'}: ${issue.message}`
  return issue.keys.map((key) => `unknown key "${[...issue.path, key].join('.')}"`).join('; ')
}

function readYaml(path: string): unknown {
  try {
    return parse(readFileSync(path, 'utf8')) ?? {}
  } catch (error) {
    throw new InputError(`cannot read the configuration ${path}: ${messageOf(error).split('\n')[0]}`)
  }
}

/** Reads `--config`, else FAULTLINE_CONFIG, else config.yaml in FAULTLINE_HOME if there is one. */
export function loadConfig(flag?: string): Config {
  const inHome = join(faultlineHome(), 'config.yaml')
  const path = flag ?? (process.env.FAULTLINE_CONFIG || (existsSync(inHome) ? inHome : undefined))
  const result = Config.safeParse(path ? readYaml(path) : {})
  if (!result.success) throw new InputError(`${path}: ${result.error.issues.map(describe).join('; ')}`)
  return result.data
}
