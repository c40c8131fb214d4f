import { hasFailed } from '../logs/request.js'
import { requestInText } from '../logs/request-lines.js'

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

/** From syslog's 0, an emergency, to its 7, debug. */
const SYSLOG_SEVERITIES = [21, 21, 21, 17, 13, 10, 9, 5]

export function severityOfSyslog(level: string): number {
  return /^[0-7]$/.test(level) ? (SYSLOG_SEVERITIES[Number(level)] ?? 0) : severityOf(level)
}

const SCANNED_CHARS = 600
const WORDS = 'trace|debug|info|information|notice|warn|warning|err|error|severe|emerg|crit|critical|fatal|panic'
/** Levels that `severityOf` does not know, since they are levels only in the layouts below. */
const MARKS: Record<string, number> = {
  notice: 10,
  note: 10,
  '#': 13,
  '*': 10,
  trce: 1,
  dbug: 5,
  debu: 5,
  fata: 21,
  pani: 21,
}

/** Where loggers put the level in a line of text. The first that fits decides. */
const LAYOUTS = [
  // zap, and others that separate their columns with tabs or bars.
  new RegExp(String.raw`^(?:\S+\t){0,2}(${WORDS}|dpanic)\t|^(?:\S* ?\| *){1,2}(${WORDS}) *\|`, 'i'),
  // Most loggers: in capitals, after a process or thread at most.
  new RegExp(String.raw`^(?:[\d-]+ |\[[^\]]*\] ){0,3}(${WORDS.toUpperCase()}) `),
  // Apache, nginx, Envoy, Elasticsearch and MySQL.
  new RegExp(String.raw`^(?:\d+ )?(?:\[[^\]]*\] ?){0,3}?\[(?:\w*:)?(${WORDS}|note|alert)\d? *\]`, 'i'),
  // Serilog, zerolog and logrus.
  /^(?:\S+ )?\[?(TRC|DBG|INF|WRN|FTL|DEBU|ERRO|EROR|FATA|PANI)\b/,
  // .NET's console.
  /^(trce|dbug|fail): /,
  // Redis.
  /^\d+:[CMSX] (?:\d\d \w{3} \d{4} \S+ )?([#*]) /,
  // klog.
  /^([IWEF])\d{4} /,
  new RegExp(String.raw`(?:level|lvl|severity)"?\s*[=:]\s*"?(${WORDS})\b`, 'i'),
  new RegExp(String.raw`\b(${WORDS.toUpperCase()})\b`),
  new RegExp(String.raw`(?:^|\[)(${WORDS})[:\]]`, 'i'),
]
const CRASH =
  /\b\w+(?:Exception|Error)\b:|^Traceback |^[\w.]+\.errors\.\w+:|^fatal error: |\bsegmentation fault\b|\bout of memory\b/i

const FAILED_REQUEST =
  /\b(?:GET|POST|PUT|PATCH|DELETE|HEAD) \S+(?: HTTP\/[\d.]+)?"? 5\d\d\b|\bstatus(?:_?code)?"?[=:] ?"?5\d\d\b/i

/** OpenTelemetry's severity number for a line that has no field for it, or 0. */
export function severityInText(text: string): number {
  const head = text.slice(0, SCANNED_CHARS)
  // An access log has no level, or calls every request INFO.
  const request = requestInText(head)
  if (request ? hasFailed(request) : FAILED_REQUEST.test(head)) return 17
  for (const layout of LAYOUTS) {
    const match = layout.exec(head)
    const level = (match?.[1] ?? match?.[2])?.toLowerCase()
    if (level) return MARKS[level] ?? severityOf(level)
  }
  return CRASH.test(head) ? 17 : 0
}
