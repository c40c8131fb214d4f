const LEVELS: [RegExp, number][] = [
  [/^(trace|trc|finest|finer|verbose)/i, 1],
  [/^(debug|dbg|fine|d$)/i, 5],
  [/^(info|inf$|notice|normal|i$)/i, 9],
  [/^(warn|wrn|w$)/i, 13],
  [/^(err|eror|severe|fail|e$)/i, 17],
  [/^(fatal|ftl|crit|alert|emerg|d?panic|f$)/i, 21],
]

/** OpenTelemetry's number for a level's name, or for the 10 to 60 of pino and Bunyan; 0 if it is neither. */
export function severityOf(level: string): number {
  if (!level) return 0
  if (/^[1-6]0$/.test(level)) return (Number(level) / 10) * 4 - 3
  return LEVELS.find(([name]) => name.test(level.trim()))?.[1] ?? 0
}
