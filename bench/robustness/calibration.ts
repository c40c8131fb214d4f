// Fits the confidence to labelled recordings, and checks it on each set left out of the fit:
// npm run bench:calibration -- DIR...

import { leadAmong } from '../../activities/agents/detective.js'
import { buildCaseFile } from '../../activities/evidence/case-file.js'
import { type Calibration, probabilityOf } from '../../analysis/causes/confidence.js'
import { sumOf } from '../../analysis/collections.js'
import { loadLabelled } from '../../evaluation/labelled.js'
import { blamed, SURE } from '../../schemas/diagnosis.js'
import { Replay } from './engine.js'
import { disturbances, summarizeEach } from './telemetry.js'

/** The method errs about three times as often on cases that it was not developed on, so a miss weighs that much. */
const MISS_WEIGHT = 3
const STEPS = 20_000
const BANDS = [0, SURE, 0.8, 0.9, 1.01]

interface Answer {
  set: string
  lead: number
  isRight: boolean
}

/** Logistic regression, by gradient descent. */
function fit(answers: readonly Answer[]): Calibration {
  const fitted = { slope: 1, intercept: 0 }
  for (let step = 0; step < STEPS; step++) {
    const error = ({ lead, isRight }: Answer): number =>
      ((probabilityOf(lead, fitted) - Number(isRight)) * (isRight ? 1 : MISS_WEIGHT)) / answers.length
    const [slope, intercept] = [sumOf(answers, (each) => error(each) * each.lead), sumOf(answers, error)]
    fitted.slope -= 0.1 * slope
    fitted.intercept -= 0.1 * intercept
  }
  return fitted
}

const roots = process.argv.slice(2)
if (roots.length === 0) throw new Error('usage: npm run bench:calibration -- DIR..., each with labelled recordings')

const answers: Answer[] = []
for (const { set, exercise, labels } of roots.flatMap((root) => loadLabelled(root, false))) {
  const { none } = await summarizeEach(exercise, { none: disturbances().none })
  const replay = new Replay(none)
  for (const { id, fromMs, toMs } of exercise.queries) {
    const scope = { environment: none.windows[0]?.environment ?? '', fromMs, toMs }
    const caseFile = buildCaseFile(scope, replay.telemetry(scope))
    const [first] = caseFile.candidates
    const label = labels.find((each) => each.id === id)
    if (first && label)
      answers.push({ set, lead: leadAmong(first, caseFile), isRight: blamed(first) === label.component })
  }
}

const leftOut = [...new Set(answers.map(({ set }) => set))].flatMap((set) => {
  const fitted = fit(answers.filter((answer) => answer.set !== set))
  return answers.flatMap(({ lead, ...answer }) =>
    answer.set === set ? { ...answer, said: probabilityOf(lead, fitted) } : [],
  )
})
console.log('Fitted to all the sets:', fit(answers))
console.table(
  BANDS.slice(0, -1).map((from, band) => {
    const within = leftOut.filter(({ said }) => said >= from && said < (BANDS[band + 1] ?? 1))
    const meanConfidence = Number((sumOf(within, ({ said }) => said) / within.length).toFixed(2))
    return { from, cases: within.length, meanConfidence, right: within.filter(({ isRight }) => isRight).length }
  }),
)
