const UNITS = [
  ['d', 86_400_000],
  ['h', 3_600_000],
  ['min', 60_000],
  ['s', 1000],
] as const

/** "2025-03-01 14:30:00 UTC" */
export function clockTime(time: number | string): string {
  return `${new Date(time).toISOString().slice(0, 19).replace('T', ' ')} UTC`
}

/** Leaves out the date when it is that of `reference`. */
export function timeNear(time: string, reference: string): string {
  return time.slice(0, 10) === reference.slice(0, 10) ? time.slice(11, 19) : clockTime(time)
}

/** "45 s", "1.5 h" */
export function lasting(ms: number): string {
  const [unit, unitMs] = UNITS.find(([, length]) => ms >= length) ?? UNITS[3]
  return `${Number((ms / unitMs).toFixed(1))} ${unit}`
}
