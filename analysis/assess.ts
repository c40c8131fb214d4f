import { type Harm, harmIn } from './causes/harm.js'
import { rank } from './causes/rank.js'
import type { Suspect } from './causes/suspect.js'
import { type Range, type Scan, scan } from './deviations/scan.js'
import type { Directory } from './entities/directory.js'
import { Topology } from './entities/topology.js'
import { findingsIn } from './findings/findings.js'

export interface Assessment {
  scan: Scan
  topology: Topology
  /** Worst first. */
  harm: Harm[]
  /** The likeliest cause first. */
  suspects: Suspect[]
}

/** Chooses the deviations that belong to one incident, given the assessment of them all. */
export type Narrowing = (whole: Assessment) => Scan['deviations']

/** What changed in a range, whom it harms, and who is behind it. The sentinel and the agents share it. */
export function assess(range: Range, directory: Directory, narrow?: Narrowing): Assessment {
  const topology = new Topology(directory, range.history, range.knownGood, range.fromMs)
  const judge = (found: Scan): Assessment => {
    const findings = findingsIn(found, topology, range.history)
    const harm = harmIn(findings, found, topology)
    return { scan: found, topology, harm, suspects: rank(findings, harm, found, topology) }
  }
  const whole = judge(scan(range))
  const deviations = narrow?.(whole)
  return deviations && deviations.length < whole.scan.deviations.length ? judge({ ...whole.scan, deviations }) : whole
}
