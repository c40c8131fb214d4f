import { existsSync } from 'node:fs'
import { homedir } from 'node:os'
import { join, resolve } from 'node:path'
import { parse } from 'yaml'
import type { z } from 'zod'
import { Config } from '../schemas/config/config.js'
import { InputError, messageOf } from '../schemas/errors.js'
import { isObject } from '../schemas/json.js'
import { applyOverride, findOverrides, type Override } from './config-overrides.js'
import { pasteHint, readText } from './text-file.js'

/** Where `run` keeps its store and the data of its local services. */
export function faultlineHome(): string {
  return resolve(process.env.FAULTLINE_HOME || join(homedir(), '.faultline'))
}

function describe(issue: z.core.$ZodIssue): string {
  if (issue.code !== 'unrecognized_keys') return `${issue.path.join('.') || 'the top level'}: ${issue.message}`
  const hint = (key: string): string => (key.includes('\u00a0') ? ', which has a no-break space' : '')
  return issue.keys.map((key) => `unknown key "${[...issue.path, key].join('.')}"${hint(key)}`).join('; ')
}

function readYaml(path: string): unknown {
  const text = readText(path)
  try {
    const settings: unknown = parse(text) ?? {}
    // A section whose keys are all commented out is null.
    return isObject(settings)
      ? Object.fromEntries(Object.entries(settings).filter(([, value]) => value !== null))
      : settings
  } catch (error) {
    throw new InputError(
      `cannot read the configuration ${path}: ${messageOf(error).split('\n')[0]?.replace(/:$/, '')}${pasteHint(text)}`,
    )
  }
}

/** The variable that set the key at fault, else the file. */
function sourceOf(issue: z.core.$ZodIssue, overrides: Override[], file: string | undefined): string {
  const path = issue.code === 'unrecognized_keys' ? [...issue.path, issue.keys[0]] : issue.path
  // An issue with the section around a variable's key counts for it, unless the section has the wrong type.
  const covers = (key: string, depth: number): boolean =>
    depth < path.length ? key === path[depth] : issue.code !== 'invalid_type'
  const onPath = (override: Override): boolean => override.path.every(covers)
  return overrides.findLast(onPath)?.variable ?? file ?? 'the environment'
}

/** `--config`, else FAULTLINE_CONFIG, else config.yaml in FAULTLINE_HOME if there is one. */
export function configFile(flag?: string): string | undefined {
  const inHome = join(faultlineHome(), 'config.yaml')
  return flag ?? (process.env.FAULTLINE_CONFIG || (existsSync(inHome) ? inHome : undefined))
}

/** The file's settings, with those of FAULTLINE__ variables over them. */
export function loadConfig(flag?: string): Config {
  const file = configFile(flag)
  const overrides = findOverrides(process.env)
  const { data, error } = Config.safeParse(overrides.reduce(applyOverride, file ? readYaml(file) : {}))
  if (data) return data
  const sources = error.issues.map((issue) => sourceOf(issue, overrides, file))
  const named = (index: number): string => (sources[index] === sources[index - 1] ? '' : `${sources[index]}: `)
  throw new InputError(error.issues.map((issue, index) => named(index) + describe(issue)).join('; '))
}
