import type { Command } from 'commander'

export function register(program: Command): void {
  program
    .command('doctor')
    .description('check the configuration and each connection that "run" needs, and say what to fix')
    .option('--json', 'print each finding as one line of JSON')
    .option('--config <file>', 'the configuration file')
    .action(async (flags: { json?: boolean; config?: string }) => {
      const healthy = await (await import('../doctor.js')).doctor(flags)
      if (!healthy) process.exitCode = 1
    })
}
