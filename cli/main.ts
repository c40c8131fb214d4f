#!/usr/bin/env node
import { readdirSync, readFileSync } from 'node:fs'
import { Command, CommanderError } from 'commander'
import { EnvironmentError, InputError } from '../schemas/errors.js'
import { terminalProgress } from './progress.js'
import { plain } from './render/terminal.js'

const { version, description } = JSON.parse(readFileSync(new URL('../../package.json', import.meta.url), 'utf8'))
const program = new Command('faultline').description(description).version(version).exitOverride()

// Each file in commands/ adds one command, and imports what is slow to load only when that command runs.
const commands = new URL('commands/', import.meta.url)
for (const file of readdirSync(commands).filter((name) => name.endsWith('.js'))) {
  const { register }: { register(program: Command): void } = await import(new URL(file, commands).href)
  register(program)
}

// A reader that has seen enough, such as `head`, is no failure.
process.stdout.on('error', (error: NodeJS.ErrnoException) => {
  if (error.code !== 'EPIPE') throw error
})

try {
  await program.parseAsync()
} catch (error) {
  terminalProgress().clear()
  if (error instanceof CommanderError) {
    process.exitCode = error.exitCode === 0 ? 0 : 2
  } else {
    const explained = error instanceof InputError || error instanceof EnvironmentError
    console.error(explained ? `faultline: ${error.message.split('\n').map(plain).join('\n')}` : error)
    process.exitCode = error instanceof InputError ? 2 : 1
  }
}
