// What the benchmark loads once for each set of constants.
export { findRoots } from '../../activities/agents/detective.js'
export { findTypes } from '../../activities/agents/diagnoser.js'
export { findOnset } from '../../activities/agents/onset.js'
export { review } from '../../activities/agents/reviewer.js'
export { buildCaseFile } from '../../activities/evidence/case-file.js'
export { Timeline } from '../../analysis/series/timeline.js'
export { Watch } from '../../streams/sentinel/watch.js'
