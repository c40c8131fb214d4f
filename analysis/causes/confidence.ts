/** How sharply a higher score wins over its rivals: one that is a third higher is three times as likely. */
const SHARPNESS = 4
/** The rival that is always there: that the cause left no sign at all. */
const UNSEEN_SCORE = 0.18

export interface Calibration {
  slope: number
  intercept: number
}

/** Fitted by `npm run bench:calibration`. */
const CALIBRATION: Calibration = { slope: 1.5, intercept: -0.1 }

/** The log of a suspect's odds against its rivals, by their scores alone. */
export function leadOf(score: number, rivals: readonly number[]): number {
  const against = rivals.reduce((sum, rival) => sum + rival ** SHARPNESS, UNSEEN_SCORE ** SHARPNESS)
  return Math.log(score ** SHARPNESS / against)
}

/** How often a suspect with this lead is the cause. */
export const probabilityOf = (lead: number, { slope, intercept }: Calibration = CALIBRATION): number =>
  1 / (1 + Math.exp(-(slope * lead + intercept)))
