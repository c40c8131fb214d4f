import { Command } from 'commander'
import { readPackage } from '../io/package.js'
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

// In the order of the help. Each imports what is slow to load only when it runs.
const COMMANDS = [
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

export function createProgram(): Command {
  const { version, description } = readPackage()
  const program = new Command('faultline').description(description).version(version).exitOverride()
  for (const register of COMMANDS) register(program)
  return program
}
