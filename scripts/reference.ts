// The text of docs/reference.md, from the commands' help and the configuration's schema.
import { type Argument, type Command, Help } from 'commander'
import { z } from 'zod'
import { createProgram } from '../cli/program.js'
import { Config } from '../schemas/config/config.js'

type Schema = z.core.JSONSchema.JSONSchema

export interface Key {
  path: string
  /** Empty where there is none. */
  fallback: string
  description: string
  choices: string[]
  isSection: boolean
}

const HEADER = `# Reference

\`npm run reference\` writes this page from the code. [Interfaces](interfaces.md) has the exit codes, variables, routes and topics.`

const CONFIGURATION = `## Configuration

One YAML file: \`--config\`, else \`FAULTLINE_CONFIG\`, else \`config.yaml\` in \`FAULTLINE_HOME\`. Every section is optional, and an
unknown key is an error. Durations have a unit: \`500ms\`, \`30s\`, \`5m\`, \`2h\`, \`7d\`. Below, \`[]\` stands for an item of a list.

A variable sets one key over the file's value, and flags go over both. Two underscores part the levels, so
\`FAULTLINE__KAFKA__IDLE_TIMEOUT=30s\` sets \`kafka.idleTimeout\`. Its value is text where the key takes text, and otherwise YAML or a
list with commas. An empty variable sets nothing.`

const code = (text: unknown): string => `\`${String(text)}\``

/** Escapes what Markdown would interpret, apart from code spans. */
const escaped = (text: string): string =>
  text.replace(/`[^`]*`|[*<|]|(?<!\w)_/g, (found) => (found.length > 1 ? found : `\\${found}`))

const table = (heads: string[], rows: string[][]): string =>
  [heads, heads.map(() => '---'), ...rows].map((cells) => `| ${cells.join(' | ')} |`).join('\n')

function usageOf(argument: Argument): string {
  const name = argument.name() + (argument.variadic ? '...' : '')
  return argument.required ? `<${name}>` : `[${name}]`
}

function describeCommand(command: Command, parents: string[]): string[] {
  const names = [...parents, command.name()]
  if (command.commands.length > 0) return command.commands.flatMap((child) => describeCommand(child, names))
  const help = new Help()
  const rows = [
    ...command.registeredArguments.map((argument) => [usageOf(argument), help.argumentDescription(argument)]),
    ...command.options.map((option) => [
      option.flags,
      (option.mandatory ? 'required: ' : '') + help.optionDescription(option),
    ]),
  ].flatMap(([term, meaning]) => (meaning ? [[code(term), escaped(meaning)]] : []))
  const usage = ['faultline', ...names, ...command.registeredArguments.map(usageOf)].join(' ')
  return [
    `### ${names.join(' ')}`,
    `${code(usage)}: ${escaped(command.description())}.`,
    table(['Argument', 'Meaning'], rows),
  ]
}

const isSchema = (value: unknown): value is Schema =>
  typeof value === 'object' && value !== null && !Array.isArray(value)

/** The objects that a key may hold, each with the path of its keys. */
function sectionsOf(schema: Schema, path: string): [string, Schema][] {
  if (schema.properties) return [[path, schema]]
  if (isSchema(schema.items)) return sectionsOf(schema.items, `${path}[]`)
  if (isSchema(schema.additionalProperties)) return sectionsOf(schema.additionalProperties, `${path}.NAME`)
  return (schema.oneOf ?? schema.anyOf ?? []).flatMap((option) => sectionsOf(option, path))
}

function keysOf(schema: Schema, path: string): Key[] {
  // { env: VARIABLE } is a way to write a secret, and no section.
  const sections = sectionsOf(schema, path).filter(([, { properties }]) => !properties?.env)
  const children = sections.flatMap(([prefix, { properties = {} }]) => {
    const type = isSchema(properties.type) ? properties.type.const : undefined
    return Object.entries(properties).flatMap(([name, child]) => {
      if (!isSchema(child) || child.const !== undefined) return []
      const isShared = sections.every(([, other]) => JSON.stringify(other.properties?.[name]) === JSON.stringify(child))
      return keysOf(child, `${isShared ? prefix : prefix.replace(/\[]$/, `[type: ${type}]`)}.${name}`)
    })
  })
  const names = isSchema(schema.propertyNames) ? schema.propertyNames.enum : undefined
  const values = isSchema(schema.additionalProperties) ? schema.additionalProperties.enum : undefined
  const own = {
    path,
    fallback: schema.default === undefined || typeof schema.default === 'object' ? '' : code(schema.default),
    description: schema.description ?? '',
    choices: (schema.enum ?? names ?? values ?? []).map(code),
    isSection: children.length > 0,
  }
  return [own, ...new Map(children.map((key) => [key.path, key])).values()]
}

/** The keys under each top-level key, that one first. */
export function configurationKeys(): Key[][] {
  const { properties = {} } = z.toJSONSchema(Config, { io: 'input' })
  return Object.entries(properties).flatMap(([name, schema]) => (isSchema(schema) ? [keysOf(schema, name)] : []))
}

function describeKeys(keys: Key[]): string[] {
  const rows = keys
    .filter(({ description }) => description)
    .map(({ path, fallback, description, choices }) => {
      const first = keys.find((key) => key.description === description)
      if (first && first.path !== path) return [code(path), fallback, `As ${code(first.path)}.`]
      const meaning = escaped(description) + (choices.length > 0 ? ` Choices: ${choices.join(', ')}.` : '')
      return [code(path), fallback, meaning]
    })
  return [`### ${keys[0]?.path}`, table(['Key', 'Default', 'Meaning'], rows)]
}

export function reference(): string {
  const commands = createProgram().commands.flatMap((command) => describeCommand(command, []))
  return `${[HEADER, '## Commands', ...commands, CONFIGURATION, ...configurationKeys().flatMap(describeKeys)].join('\n\n')}\n`
}
