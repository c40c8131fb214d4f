import { type Command, Option } from 'commander'
import type { Config } from '../schemas/config/config.js'
import { DateOrder, TimeZone } from '../schemas/config/input.js'
import { InputError } from '../schemas/errors.js'

export interface InputFlags {
  tz?: string
  dateOrder?: Config['input']['dateOrder']
}

/** The flags of every command that reads files. */
export function takeInputFlags(command: Command): Command {
  return command
    .option('--tz <zone>', 'the zone of times written without one, such as Europe/Berlin or +08:00 (default: UTC)')
    .addOption(new Option('--date-order <order>', 'how to read dates such as 03/04/2024').choices(DateOrder.options))
}

export function withInputFlags(config: Config, { tz, dateOrder = config.input.dateOrder }: InputFlags): Config {
  const zone = TimeZone.optional().safeParse(tz)
  if (!zone.success) throw new InputError(`--tz ${JSON.stringify(tz)}: ${zone.error.issues[0]?.message}`)
  return { ...config, input: { ...config.input, timezone: zone.data ?? config.input.timezone, dateOrder } }
}
