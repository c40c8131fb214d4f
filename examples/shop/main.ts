import { once } from 'node:events'
import { Command } from 'commander'
import { InputError } from '../../schemas/errors.js'
import { startControl } from './control.js'
import { FAULTS, SERVICES } from './names.js'
import { startShop } from './shop.js'

interface Flags {
  otlp: string
  rate: number
  controlPort: number
}

async function run({ otlp, rate, controlPort }: Flags): Promise<void> {
  const interrupted = Promise.race([once(process, 'SIGINT'), once(process, 'SIGTERM')])
  const shop = await startShop({ otlpEndpoint: otlp, requestsPerSecond: rate })
  try {
    const control = await startControl(shop, controlPort)
    console.log(`The shop is exporting to ${otlp}. Ctrl-C stops it.

  Switch a fault on:  curl -X PUT ${control.url}/faults/payments/errors
  Switch it off:      curl -X DELETE ${control.url}/faults/payments/errors

  Services: ${SERVICES.join(', ')}
  Faults:   ${FAULTS.join(', ')}`)
    await interrupted
    control.close()
  } finally {
    await shop.stop()
  }
}

try {
  await new Command('shop')
    .description('Run a small shop that exports OpenTelemetry, with faults to switch on')
    .requiredOption('--otlp <url>', 'the OTLP/HTTP receiver to export to')
    .option('--rate <n>', 'requests a second', Number, 10)
    .option('--control-port <n>', 'the loopback port for switching faults; 0 picks a free one', Number, 0)
    .exitOverride(({ exitCode }) => process.exit(exitCode === 0 ? 0 : 2))
    .action(run)
    .parseAsync()
} catch (error) {
  if (!(error instanceof InputError)) throw error
  console.error(`shop: ${error.message}`)
  process.exitCode = 2
}
