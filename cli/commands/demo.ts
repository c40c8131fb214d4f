import { type Command, Option } from 'commander'
import { FAULTS, SERVICES } from '../../examples/shop/names.js'
import type { DemoOptions } from '../../service/demo/demo.js'
import { parsePort } from './run.js'

export function register(program: Command): void {
  program
    .command('demo')
    .description('run Faultline and an example shop on this machine, break the shop, and watch the diagnosis')
    .addOption(new Option('--fault <fault>', 'what goes wrong').choices(FAULTS).default('errors'))
    .addOption(new Option('--service <service>', 'where it goes wrong').choices(SERVICES).default('payments'))
    .option('--port <number>', 'where to serve the console (default: any free port)', parsePort)
    .action(async (options: DemoOptions) => {
      await (await import('../../service/demo/demo.js')).demo(options)
    })
}
