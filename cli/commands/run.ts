import { type Command, InvalidArgumentError } from 'commander'

const OTLP_HTTP_PORT = 4318

interface Flags {
  local?: boolean
  host: string
  port: number
  grpcPort?: number | 'off'
  window?: string
  roles?: string
  config?: string
}

export function parsePort(text: string): number {
  if (!/^\d+$/.test(text) || Number(text) > 65_535) throw new InvalidArgumentError('expected a port from 0 to 65535')
  return Number(text)
}

export function register(program: Command): void {
  program
    .command('run')
    .description('watch live telemetry, and diagnose incidents as they happen')
    .option('--local', 'start a Kafka broker and a Temporal server first, with their data in FAULTLINE_HOME')
    .option('--host <address>', 'where to listen; any but a loopback address needs FAULTLINE_TOKEN', '127.0.0.1')
    .option(
      '--port <number>',
      'where to serve OTLP/HTTP, the console and its API; 0 takes any free port',
      parsePort,
      OTLP_HTTP_PORT,
    )
    .option(
      '--grpc-port <number>',
      'where to take OTLP over gRPC, or "off" (default: 4317, unless --port is moved)',
      (text) => (text === 'off' ? text : parsePort(text)),
    )
    .option(
      '--roles <list>',
      'run only some of summarizer,sentinel,worker,enricher,console,kubernetes (default: all; kubernetes if it is enabled)',
    )
    .option('--window <duration>', 'the length of a window, from 1s to 5m (default: 60s)')
    .option('--config <file>', 'the configuration file')
    .action(async ({ local = false, config, ...flags }: Flags) => {
      const { loadConfig } = await import('../../io/config.js')
      const options = { config: loadConfig(config), local, ...flags }
      await (await import('../../service/run.js')).run(options)
    })
}
