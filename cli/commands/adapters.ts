import { once } from 'node:events'
import { Argument, type Command } from 'commander'
import { jsonLine, plain } from '../../io/terminal.js'
import { EnvironmentError, messageOf } from '../../schemas/errors.js'
import { Expert } from '../../schemas/team.js'
import { renderAdapters } from '../render/adapters.js'
import { parsePort } from './run.js'

const DEFAULT_PORT = 8080

const openRegistry = async () => new (await import('../../training/registry.js')).Registry()

async function list({ json }: { json?: boolean }): Promise<void> {
  const registry = await openRegistry()
  const adapters = registry.all()
  const inUse = Expert.options.map((expert) => registry.current(expert)?.name)
  if (json) for (const one of adapters) console.log(jsonLine({ ...one, inUse: inUse.includes(one.name) }))
  else if (adapters.length === 0) console.log('There are no adapters. "faultline train" makes them.')
  else console.log(renderAdapters(adapters, ({ name }) => inUse.includes(name)))
}

async function rollBack(expert: Expert): Promise<void> {
  const registry = await openRegistry()
  const { name } = registry.rollBack(expert)
  console.log(
    plain(`${name} is rolled back. The ${expert} expert now has ${registry.current(expert)?.name ?? 'no adapter'}.`),
  )
}

async function serve({ port }: { port: number }): Promise<void> {
  const { adapterServer } = await import('../../training/serve.js')
  const { startWorker } = await import('../../training/worker.js')
  const server = await adapterServer(await openRegistry(), startWorker)
  try {
    const address = await server.listen({ host: '127.0.0.1', port }).catch((error: unknown) => {
      throw new EnvironmentError(`cannot serve on port ${port}: ${messageOf(error)}`)
    })
    console.log(`${address}/v1`)
    await Promise.race([once(process, 'SIGINT'), once(process, 'SIGTERM')])
  } finally {
    await server.close()
  }
}

export function register(program: Command): void {
  const adapters = program.command('adapters').description('what "train" has made')
  adapters
    .command('list')
    .description('list the adapters, oldest first')
    .option('--json', 'print each as one line of JSON')
    .action(list)
  adapters
    .command('rollback')
    .description('withdraw the adapter in use, for the one promoted before it')
    .addArgument(new Argument('<expert>').choices(Expert.options))
    .action(rollBack)
  adapters
    .command('serve')
    .description('serve the adapters in use on an OpenAI-compatible endpoint, on loopback, and print its URL')
    .option('--port <number>', '0 takes any free port', parsePort, DEFAULT_PORT)
    .action(serve)
}
