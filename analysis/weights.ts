import type { Role } from './signals/roles.js'

/** Every weight of the analysis. `npm run bench:robustness` measures how much the results depend on them. */
export const WEIGHTS = {
  /** How much a full-strength move in its harmful direction speaks for a signal's entity being the cause. */
  roles: {
    cpu: 1,
    'cpu-throttling': 0.8,
    memory: 0.7,
    disk: 0.8,
    'network-errors': 0.5,
    restarts: 0.9,
    oom: 1,
    up: 1,
    'no-answer': 1,
    // Services are also switched off on purpose, so silence alone stays short of an incident.
    reporting: 0.35,
    'missing-telemetry': 0.5,
    'cluster-fault': 1,
    deploy: 0.8,
    change: 0.8,
    rollback: 0,
    'wire-time': 1,
    locks: 0.7,
    consumption: 1,
    'self-time': 0.7,
    latency: 0.7,
    duration: 0.7,
    'client-latency': 0.1,
    saturation: 0.3,
    pool: 0.7,
    backlog: 0.7,
    errors: 0.9,
    rejected: 0.9,
    alert: 0.2,
    'error-log': 0.7,
    'warning-log': 0.45,
    'log-line': 0.2,
    'call-sequence': 0.7,
    'log-sequence': 0.7,
    // These move in healthy services too, whenever a neighbour fails or users come and go.
    traffic: 0.1,
    'call-rate': 0.1,
    'network-io': 0.04,
    other: 0.1,
  } satisfies Record<Role, number>,
  /** What is left of a finding to which a discount applies in full. */
  discounted: 0.35,
  /** What is left of a deviation that lasted one window and has ended, and of one in the slowest requests alone. */
  brief: 0.6,
  tail: 0.8,
  /** What is left of a deviation that was already there before the range. */
  stale: 0.3,
  /** A suspect that did a tenth of the harm keeps a tenth to this power of its weight. */
  harmExponent: 0.4,
  /** The most of a symptom that a cause can account for: along the call graph, and where there is none. */
  explained: 0.85,
  guessed: 0.5,
  /** The same for errors that one service logs soon after another. */
  spread: 0.65,
  /** What a slow link counts for when the service's other links are all quick. */
  loneLink: 0.3,
  /** What is left of a suspect that nothing connects to the harm. */
  unconnected: 0.5,
  /** A score that is more than background, and one that would convince by itself. */
  troubled: 0.2,
  convincing: 0.45,
}
