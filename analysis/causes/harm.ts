import type { Severity } from '../../schemas/diagnosis.js'
import type { Signal } from '../../schemas/series.js'
import type { Deviation } from '../deviations/deviation.js'
import type { Scan } from '../deviations/scan.js'
import type { Topology } from '../entities/topology.js'
import { isNoMoreFailures } from '../findings/discounts.js'
import { stopsRequests } from '../findings/errors.js'
import type { Finding } from '../findings/rule.js'
import { isExcusable } from '../memory/usual-range.js'
import { hasRole } from '../signals/roles.js'
import { isProbe } from '../signals/traces.js'

const MIN_STRENGTH = 0.15

/** Where each severity begins: the rise in the share of failed requests, and how much slower they are. */
const LEVELS = {
  critical: { failed: 0.2, slower: 10, slowerMs: 500 },
  major: { failed: 0.01, slower: 2, slowerMs: 25 },
}
/** Failures that are harm in themselves, even where no request is seen to suffer. */
const HARMFUL_REASONS = ['consumer-stalled', 'consumer-lagging', 'traffic-vanished']

/** Something that users, or their jobs, suffer. */
export interface Harm {
  deviation: Deviation
  entity: string
  severity: Severity
  /** 1 at the level where it is critical. */
  gravity: number
}

function gravityOf({ signal, baseline, observed }: Deviation, level: keyof typeof LEVELS): number {
  const { failed, slower, slowerMs } = LEVELS[level]
  if (signal.scale === 'share') return (observed - baseline) / failed
  if (signal.role === 'errors') return 0
  const byRatio = Math.log(observed / Math.max(baseline, observed / 1000)) / Math.log(slower)
  // A slow tail reaches few users, so it is a level less grave.
  if (signal.tail)
    return level === 'critical' ? Math.min(0.9, byRatio / 2) : (observed - baseline) / LEVELS.critical.slowerMs
  return signal.unit === 'ms' ? Math.min(byRatio, (observed - baseline) / slowerMs) : byRatio
}

/** Whether a signal is of the requests that come into the system, or failing such signals, of the first calls within it. */
function facesUsers({ examined }: Scan, topology: Topology): (signal: Signal) => boolean {
  const isEntrance = (id: string): boolean => topology.calls.callersOf(id).size === 0
  const measured = new Set(
    examined
      .filter((signal) => !signal.caller && hasRole(signal, 'duration', 'latency', 'errors'))
      .map(({ entity }) => entity),
  )
  return ({ entity, caller, root, modality, name }) => {
    if (caller) return isEntrance(caller) && !measured.has(caller)
    return modality === 'trace' ? !isProbe(name) && (root === true || isEntrance(entity)) : isEntrance(entity)
  }
}

/** What users met, worst first. */
export function harmIn(findings: readonly Finding[], scan: Scan, topology: Topology): Harm[] {
  if (findings.length === 0) return []
  const isUserFacing = facesUsers(scan, topology)
  return findings
    .flatMap(({ deviation, entity, failure, trouble }): Harm[] => {
      const { signal, strength, latest } = deviation
      if (latest.fault) return [{ deviation, entity, severity: latest.fault.severity, gravity: 0.5 }]
      if (strength < MIN_STRENGTH) return []
      const isOutage = signal.role === 'up' && trouble >= 0.5 && failure.reason !== 'telemetry-missing'
      if (isOutage || HARMFUL_REASONS.includes(failure.reason ?? ''))
        return [{ deviation, entity, severity: 'major', gravity: 0.4 }]
      const isFelt = hasRole(signal, 'errors', 'latency', 'duration')
        ? trouble > 0 && !isNoMoreFailures(deviation) && !(deviation.memory === 'usual' && isExcusable(signal))
        : signal.role === 'rejected' && stopsRequests(deviation)
      if (!isFelt || !isUserFacing(signal)) return []
      const gravity = gravityOf(deviation, 'critical')
      const severity = gravity >= 1 ? 'critical' : gravityOf(deviation, 'major') >= 1 ? 'major' : 'minor'
      return [{ deviation, entity: signal.entity, severity, gravity }]
    })
    .sort((a, b) => rankOf(b) - rankOf(a) || b.gravity - a.gravity)
}

const rankOf = ({ severity }: Harm): number => ['minor', 'major', 'critical'].indexOf(severity)
