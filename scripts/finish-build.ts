// The part of `npm run build` that follows the compiler.
import { chmodSync } from 'node:fs'
import { buildWorkflowBundle } from '../service/temporal/bundle.js'
import { bundleShop } from './bundle-shop.js'

chmodSync(new URL('../cli/main.js', import.meta.url), 0o755)
await Promise.all([buildWorkflowBundle(), bundleShop()])
