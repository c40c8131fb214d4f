import { type Harm, harmIn } from './causes/harm.js'
import { rank } from './causes/rank.js'
import type { Suspect } from './causes/suspect.js'
import { type Range, type Scan, scan } from './deviations/scan.js'
import type { Directory } from './entities/directory.js'
import { Topology } from './entities/topology.js'
import { findingsIn } from './findings/findings.js'
import type { History } from './history.js'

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

function judge(found: Scan, topology: Topology, history: History): Assessment {
  const findings = findingsIn(found, topology, history)
  const harm = harmIn(findings, found, topology)
  return { scan: found, topology, harm, suspects: rank(findings, harm, found, topology) }
}

/** What changed in a range, whom it harms, and who is behind it. The sentinel and the agents share it. */
export function assess(range: Range, directory: Directory): Assessment {
  const { history, knownGood, fromMs } = range
  const topology = new Topology(directory, history, knownGood, fromMs)
  return judge(scan(range), topology, history)
}

export function narrowed(whole: Assessment, history: History, narrow: Narrowing | undefined): Assessment {
  const deviations = narrow?.(whole)
  const isNarrower = deviations && deviations.length < whole.scan.deviations.length
  return isNarrower ? judge({ ...whole.scan, deviations }, whole.topology, history) : whole
}
