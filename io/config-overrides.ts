import { parse } from 'yaml'
import { Config } from '../schemas/config/config.js'
import { InputError } from '../schemas/errors.js'

/** Two underscores, because Kubernetes sets names like FAULTLINE_KAFKA_PORT for every service of that name. */
const SEPARATOR = '__'
const PREFIX = `FAULTLINE${SEPARATOR}`

export interface Override {
  variable: string
  path: string[]
  text: string
}

const camelCase = (name: string): string => name.toLowerCase().replace(/_(.)/g, (_, next: string) => next.toUpperCase())

/** FAULTLINE__KAFKA__IDLE_TIMEOUT sets kafka.idleTimeout. An empty variable sets nothing. Outer keys come first. */
export function findOverrides(env: NodeJS.ProcessEnv): Override[] {
  return Object.entries(env)
    .flatMap(([variable, text]) => (variable.startsWith(PREFIX) && text ? [{ variable, text }] : []))
    .map((found) => ({ ...found, path: found.variable.slice(PREFIX.length).split(SEPARATOR).map(camelCase) }))
    .sort((a, b) => a.path.length - b.path.length)
}

function withValue(settings: unknown, [key, ...rest]: string[], value: unknown, variable: string): unknown {
  if (key === undefined) return value
  if (Array.isArray(settings)) throw new InputError(`${variable}: a list is set as a whole, as in [a, b]`)
  // A section that is only text or a number is a mistake to report. `tls: true` is short for an empty one.
  if (typeof settings === 'string' || typeof settings === 'number') return settings
  const section: Record<string, unknown> = typeof settings === 'object' ? { ...settings } : {}
  return { ...section, [key]: withValue(section[key], rest, value, variable) }
}

function asYaml(text: string): unknown[] {
  try {
    return [parse(text, { logLevel: 'error' })]
  } catch {
    return []
  }
}

/** A value is text where its key takes text, so that no password is mistaken for a number; else YAML or a comma list. */
export function applyOverride(settings: unknown, { variable, path, text }: Override): unknown {
  const readings = [text, ...asYaml(text), text.split(',').map((item) => item.trim())]
  const attempts = readings.map((value) => {
    const changed = withValue(settings, path, value, variable)
    const issues = Config.safeParse(changed).error?.issues ?? []
    return { changed, issues: issues.filter((issue) => issue.path.join('.') === path.join('.')) }
  })
  const accepted = attempts.find(({ issues }) => issues.length === 0)
  const rightType = attempts.find(({ issues }) => issues.every(({ code }) => code !== 'invalid_type'))
  return (accepted ?? rightType ?? attempts[0])?.changed
}
