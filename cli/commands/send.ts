import type { Command } from 'commander'

export function register(program: Command): void {
  program
    .command('send')
    .description('send files to Kafka as OTLP, for "run" to analyse')
    .argument('<path...>', 'files or folders of metrics, logs and spans')
    .option('--config <file>', 'the configuration file')
    .action(async (paths: string[], flags: { config?: string }) => {
      const [{ loadConfig }, { send }] = await Promise.all([import('../config.js'), import('../cluster/send.js')])
      await send(paths, loadConfig(flags.config))
    })
}
