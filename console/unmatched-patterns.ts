import { knownNames, recentEntities, similarNames } from '../activities/feedback/names.js'
import { unique } from '../analysis/collections.js'
import { matchesWildcard } from '../analysis/wildcard.js'
import type { Config } from '../schemas/config/config.js'
import type { Store } from '../store/store.js'

/** Enough to include a metric that is sent only now and then. */
const RECENT_WINDOWS = 5

type Kind = 'service or node' | 'environment' | 'team' | 'metric'

function patternsIn({ sentinel, sinks, metricRoles }: Config): { key: string; kind: Kind; pattern: string }[] {
  const each = (key: string, kind: Kind, patterns: string | string[] = []) =>
    [patterns].flat().map((pattern) => ({ key, kind, pattern }))
  return [
    ...sentinel.mutes.flatMap(({ component, environment }) => [
      ...each('sentinel.mutes', 'service or node', component),
      ...each('sentinel.mutes', 'environment', environment),
    ]),
    ...sinks.flatMap(({ name, match }) => [
      ...each(`The match of the sink ${name}`, 'service or node', match.service),
      ...each(`The match of the sink ${name}`, 'environment', match.environment),
      ...each(`The match of the sink ${name}`, 'team', match.team),
    ]),
    ...each('metricRoles', 'metric', Object.keys(metricRoles)),
  ]
}

/** A warning for each name or pattern in the configuration that fits nothing in the recent telemetry, if there is any. */
export async function unmatchedPatterns(store: Store, config: Config): Promise<string[]> {
  const patterns = patternsIn(config)
  const environments = patterns.length > 0 ? await store.environments() : []
  if (environments.length === 0) return []
  const seen: Record<Kind, string[]> = { 'service or node': [], environment: [], team: [], metric: [] }
  for (const { environment, latestEndMs } of environments) {
    seen.environment.push(environment)
    seen['service or node'].push(...(await knownNames(store, environment)))
    seen.team.push(...unique((await recentEntities(store, environment)).map(({ team }) => team)))
    for await (const { metrics } of store.windows.each(environment, latestEndMs, RECENT_WINDOWS)) {
      seen.metric.push(...unique(metrics.map(({ name }) => name)))
    }
  }
  return patterns
    .filter(({ kind, pattern }) => !seen[kind].some((name) => name && matchesWildcard(pattern, name)))
    .map(({ key, kind, pattern }) => {
      const [similar] = similarNames(pattern, seen[kind])
      return `${key} has "${pattern}", which fits no ${kind} that Faultline has seen.${similar ? ` Did you mean ${similar}?` : ''}`
    })
}
