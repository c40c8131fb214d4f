import { matchesWildcard } from '../../analysis/wildcard.js'
import type { Config } from '../../schemas/config/config.js'

/** With '' for the component, only a mute of the whole environment counts. */
export function isMuted({ sentinel }: Config, environment: string, component: string, atMs: number): boolean {
  return sentinel.mutes.some(
    (mute) =>
      matchesWildcard(mute.component ?? '*', component) &&
      matchesWildcard(mute.environment ?? '*', environment) &&
      atMs >= (mute.from ?? atMs) &&
      atMs <= (mute.until ?? atMs),
  )
}
