#!/usr/bin/env node
import { CommanderError } from 'commander'
import { terminalProgress } from '../io/progress.js'
import { plain } from '../io/terminal.js'
import { EnvironmentError, InputError } from '../schemas/errors.js'
import { createProgram } from './program.js'

// A reader that has seen enough, such as `head`, is no failure.
process.stdout.on('error', (error: NodeJS.ErrnoException) => {
  if (error.code !== 'EPIPE') throw error
})

try {
  await createProgram().parseAsync()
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
