import type { Command } from 'commander'
import type { Served } from '../../mcp/scope.js'
import { configFor, type RecordingFlags, takeAnalysisOptions } from '../../offline/options.js'
import { InputError } from '../../schemas/errors.js'

async function serveStore(flags: RecordingFlags, serve: (served: Served) => Promise<void>): Promise<void> {
  const config = configFor(flags)
  const { storeLocation, openExistingStore } = await import('../../store/open.js')
  const { liveSources } = await import('../../importers/sources/live.js')
  const store = await openExistingStore(storeLocation(config, flags.store))
  try {
    await serve({ store, config, sources: liveSources(config) })
  } finally {
    await store.close()
  }
}

export function register(program: Command): void {
  const command = program
    .command('mcp')
    .description("give an assistant Faultline's tools, by MCP on stdio")
    .argument('[path...]', 'files or folders of telemetry (default: the store of "run")')
    .option('--baseline <path>', 'a known-good recording, from any date')
  takeAnalysisOptions(command, 'without files, the store to read; with files, one to draw experience from').action(
    async (paths: string[], flags: RecordingFlags) => {
      if (paths.length === 0 && (flags.baseline ?? flags.window) !== undefined) {
        throw new InputError('--baseline and --window need the path of a recording')
      }
      const { serveStdio } = await import('../../mcp/stdio.js')
      await serveStdio(async (serve) =>
        paths.length > 0
          ? (await import('../../offline/serve.js')).serveFiles(paths, flags, serve)
          : serveStore(flags, serve),
      )
    },
  )
}
