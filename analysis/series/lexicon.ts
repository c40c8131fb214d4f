const ALARMING =
  /\b(abort|broken|cannot|corrupt|crash|deadlock|denied|error|exceed|exception|exhaust|fail|fatal|invalid|kill|overflow|panic|refus|reject|reset|retry|timed out|timeout|unable|unavailable|unreachable)/gi

/** The stems of trouble in a log template. */
export function alarmingWords(template: string): string[] {
  return template.toLowerCase().match(ALARMING) ?? []
}
