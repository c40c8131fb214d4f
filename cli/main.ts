#!/usr/bin/env node
import { Command, CommanderError } from 'commander'
import { readPackage } from '../io/package.js'
import { terminalProgress } from '../io/progress.js'
import { plain } from '../io/terminal.js'
import { EnvironmentError, InputError } from '../schemas/errors.js'
import { register as adapters } from './commands/adapters.js'
import { register as ask } from './commands/ask.js'
import { register as demo } from './commands/demo.js'
import { register as diagnose } from './commands/diagnose.js'
import { register as doctor } from './commands/doctor.js'
import { register as evaluate } from './commands/eval.js'
import { register as feedback } from './commands/feedback.js'
import { register as incidents } from './commands/incidents.js'
import { register as inspect } from './commands/inspect.js'
import { register as knowledge } from './commands/knowledge.js'
import { register as mcp } from './commands/mcp.js'
import { register as replay } from './commands/replay.js'
import { register as run } from './commands/run.js'
import { register as score } from './commands/score.js'
import { register as send } from './commands/send.js'
import { register as sop } from './commands/sop.js'
import { register as train } from './commands/train.js'

const { version, description } = readPackage()
const program = new Command('faultline').description(description).version(version).exitOverride()

// In the order of the help. Each imports what is slow to load only when it runs.
const commands = [
  diagnose,
  replay,
  inspect,
  run,
  demo,
  doctor,
  send,
  incidents,
  ask,
  mcp,
  feedback,
  knowledge,
  sop,
  train,
  adapters,
  evaluate,
  score,
]
for (const register of commands) register(program)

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
