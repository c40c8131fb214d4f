import { z } from 'zod'
import { alertsConfig } from './alerts.js'
import { analysisConfig } from './analysis.js'
import { clusterConfig } from './cluster.js'
import { consoleConfig } from './console.js'
import { inputConfig } from './input.js'
import { kubernetesConfig } from './kubernetes.js'
import { liveConfig } from './live.js'
import { modelConfig } from './model.js'
import { sourcesConfig } from './sources.js'
import { storeConfig } from './store.js'

/** Strict at every level: a misspelt key is an error, never a silent default. */
export const Config = z.strictObject({
  ...analysisConfig,
  ...inputConfig,
  ...clusterConfig,
  ...liveConfig,
  ...kubernetesConfig,
  ...sourcesConfig,
  ...storeConfig,
  ...consoleConfig,
  ...alertsConfig,
  ...modelConfig,
})
export type Config = z.infer<typeof Config>
