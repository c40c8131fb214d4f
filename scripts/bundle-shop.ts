import { fileURLToPath } from 'node:url'
import { promisify } from 'node:util'
import webpack, { type Configuration, type Stats } from 'webpack'

const FOLDER = fileURLToPath(new URL('../examples/shop/service/', import.meta.url))

/** Puts the OpenTelemetry SDK inside the demo shop's entry file, so that the package does not depend on it. */
export async function bundleShop(): Promise<void> {
  const stats = await promisify<Configuration, Stats | undefined>(webpack)({
    mode: 'none',
    target: 'node20',
    context: FOLDER,
    entry: './process.js',
    output: { path: FOLDER, filename: 'process.js', module: true, asyncChunks: false },
  })
  if (stats?.hasErrors()) throw new Error(stats.toString('errors-only'))
}
