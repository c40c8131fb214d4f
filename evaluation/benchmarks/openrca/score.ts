import { DateTime } from 'luxon'
import { z } from 'zod'
import { sumOf } from '../../../analysis/collections.js'
import { InputError } from '../../../schemas/errors.js'
import type { TaskScore } from '../benchmark.js'
import { readColumns } from './table.js'

export const KEYS = ['root cause occurrence datetime', 'root cause component', 'root cause reason'] as const
export const TIME_FORMAT = 'yyyy-MM-dd HH:mm:ss'

/** A query's labels have only the keys that it asks for. */
export type Failure = Partial<Record<(typeof KEYS)[number], string>>

const TOLERANCE_MS = 60_000
/** Every pairing is tried, so the work grows with the factorial. */
const MAX_FAILURES = 8
const POINTS = [/occurrence time is within .* of (.+)/g, /root cause component is (.+)/g, /root cause reason is (.+)/g]

export function parseScoringPoints(text: string): Failure[] {
  const failures: Failure[] = []
  for (const [kind, key] of KEYS.entries()) {
    for (const [index, [, value]] of [...text.matchAll(POINTS[kind] as RegExp)].entries()) {
      failures[index] = { ...failures[index], [key]: value }
    }
  }
  if (failures.length > 0 && failures.length <= MAX_FAILURES) return failures
  throw new InputError(`"scoring_points" must give the time, component or reason of 1 to ${MAX_FAILURES} failures`)
}

function parseFailure(text: string): Failure[] {
  try {
    const failure = z.record(z.string(), z.string()).parse(JSON.parse(text))
    const allowed = KEYS.filter((key) => key in failure)
    return Object.keys(failure).every((key, index) => key === allowed[index]) ? [failure] : []
  } catch {
    return []
  }
}

/** As officially: text around the objects is ignored, and an object with other keys or another order does not count. */
const parsePrediction = (text: string): Failure[] => (text.match(/\{[^{}]*\}/g) ?? []).flatMap(parseFailure)

function pointsMet(expected: Failure, predicted: Failure): number {
  const [timeKey, ...textKeys] = KEYS
  const timeOf = (failure: Failure): number =>
    DateTime.fromFormat(failure[timeKey] ?? '', 'y-M-d H:m:s', { zone: 'utc' }).toMillis()
  const onTime = Math.abs(timeOf(expected) - timeOf(predicted)) <= TOLERANCE_MS
  return Number(onTime) + textKeys.filter((key) => key in expected && expected[key] === predicted[key]).length
}

function bestPairing([expected, ...others]: Failure[], predicted: Failure[]): number {
  if (!expected) return 0
  const totals = predicted.map(
    (one, index) => pointsMet(expected, one) + bestPairing(others, predicted.toSpliced(index, 1)),
  )
  return Math.max(...totals)
}

const describe = (failures: Failure[]): string =>
  failures.map((failure) => Object.values(failure).join(', ')).join(' and ')

export function scorePrediction(id: string, prediction: string, expected: Failure[]): TaskScore {
  const predicted = parsePrediction(prediction)
  const met = predicted.length === expected.length ? bestPairing(expected, predicted) : 0
  const asked = sumOf(expected, (failure) => Object.keys(failure).length)
  return {
    id,
    score: met / asked,
    correct: met === asked,
    parts: { met, asked },
    answered: describe(predicted),
    expected: describe(expected),
  }
}

/** Scores anyone's predictions. The two files are matched row by row. */
export function scorePredictions(queriesPath: string, predictionsPath: string): TaskScore[] {
  const labels = readColumns(queriesPath, ['scoring_points'], ([points = '']) => parseScoringPoints(points))
  const predictions = readColumns(predictionsPath, ['prediction'], ([prediction = '']) => prediction)
  if (predictions.length !== labels.length) {
    throw new InputError(
      `${predictionsPath} has ${predictions.length} rows and ${queriesPath} has ${labels.length}; each query needs one, in the same order`,
    )
  }
  return labels.map((expected, row) => scorePrediction(String(row), predictions[row] ?? '', expected))
}
