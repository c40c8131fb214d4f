import type { RecordingFlags } from '../offline/options.js'

/** The files in which labelled recordings and public benchmarks keep their questions and answers. */
const ANSWER_FILES = [
  ...['label', 'labels', 'queries', 'quiet', 'groundtruth', 'ground_truth', 'task', 'input'].flatMap((name) => [
    `${name}.json`,
    `${name}.jsonl`,
  ]),
  ...['query', 'record', 'groundtruth', 'ground_truth'].map((name) => `${name}.csv`),
]

/** Keeps answers that lie among the telemetry from being read as part of it. */
export const withoutAnswers = (flags: RecordingFlags): RecordingFlags => ({ ...flags, ignore: ANSWER_FILES })
