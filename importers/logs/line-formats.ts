import { deploymentOf, resourceOf, serviceOfPod } from '../../schemas/resource.js'
import type { Resource } from '../../schemas/telemetry.js'
import { severityOf, severityOfSyslog } from '../../streams/ingest/meaning/severity.js'
import { most } from '../tables/columns.js'

export interface Prefix {
  pattern: RegExp
  owner(name: string): Partial<Resource> | undefined
  /** Set where ordinary text could look like it, so that it counts only in a file that has it on most lines. */
  isVague?: boolean
}

const ofPod = (pod: string): Partial<Resource> => ({ service: serviceOfPod(pod), instance: pod })

/** What tools that join several logs put before each line. */
const PREFIXES: Prefix[] = [
  // kubectl logs --prefix
  { pattern: /^\[pod\/([^/\]]+)\/[^\]]*\] /, owner: ofPod },
  // docker compose logs
  {
    pattern: /^([a-z][\w.-]*[-_]\d+) +\| ?/,
    owner: (instance) => ({ service: instance.replace(/[-_]\d+$/, ''), instance }),
  },
  // docker service logs
  {
    pattern: /^([\w-]+\.\w+\.\w+@\S+) +\| ?/,
    owner: (task) => ({
      service: task.split('.')[0],
      instance: task.split('.', 2).join('.'),
      node: task.split('@')[1],
    }),
  },
  // docker compose logs, for a container with a name of its own
  {
    pattern: /^([a-z][\w.-]*) +\| ?/,
    owner: (service) => (/^(trace|debug|info|warn(ing)?|error|fatal)$/.test(service) ? undefined : { service }),
    isVague: true,
  },
  // stern, with or without the namespace
  {
    pattern: /^(?:[a-z][a-z\d-]* )??([a-z][a-z\d-]*-(?:[a-z\d]{5}|\d+)) [a-z][a-z\d-]* /,
    owner: (pod) => (deploymentOf(pod) || serviceOfPod(pod) !== pod ? ofPod(pod) : undefined),
    isVague: true,
  },
  // grep over several files
  {
    pattern: /^(?:[\w./-]*\/)?([\w-]+)\.log(?:[.-][\w.:-]*? |(?:\.\d+)?[ :])/,
    owner: (service) => ({ service }),
    isVague: true,
  },
]

export const CLEAR_PREFIXES = PREFIXES.filter(({ isVague }) => !isVague)

export function splitPrefix(line: string, prefixes: Prefix[]): { owner?: Resource; rest: string } {
  for (const { pattern, owner: ownerOf } of prefixes) {
    const [prefix, name = ''] = pattern.exec(line) ?? []
    const owner = prefix && ownerOf(name)
    if (owner) return { owner: resourceOf(owner), rest: line.slice(prefix.length) }
  }
  return { rest: line }
}

/** The prefixes to look for in a file that begins with these lines. */
export function prefixesIn(lines: string[]): Prefix[] {
  const written = lines.filter((line) => line.trim() && !/^(Attaching to |[+-] \S+ › )/.test(line))
  const isCommon = (prefix: Prefix): boolean => most(written, (line) => splitPrefix(line, [prefix]).owner !== undefined)
  return PREFIXES.filter((prefix) => !prefix.isVague || isCommon(prefix))
}

/** RFC 5424's header and the traditional one, each without its time. */
const SYSLOG = [
  /^<(?<code>\d{1,3})>1 (?<host>\S+) (?<program>\S+) (?<pid>\S+) \S+ (?:-|(?:\[(?:[^\]\\]|\\.)*\])+)(?: \ufeff?|$)/,
  /^(?:<(?<code>\d{1,3})> )?(?<host>[\w.-]+) (?:[a-z\d]+\.(?<level>[a-z]+) )?(?<program>[\w./@()-]+)(?<pid>\[\d+\])?:(?: |$)/,
]

export interface SyslogLine {
  node: string
  service: string
  priority: number
  text: string
  /** Whether ordinary text, such as "connection error: refused", could not have given it. */
  isCertain: boolean
}

export function syslogIn(line: string): SyslogLine | undefined {
  for (const layout of SYSLOG) {
    const match = layout.exec(line)
    const { code, host = '', program = '', pid, level = '' } = match?.groups ?? {}
    if (!match || (/^[A-Z]+$/.test(host) && severityOf(host))) continue
    return {
      node: host === '-' ? '' : host,
      // As in /usr/sbin/cron, postfix/smtpd and sshd(pam_unix).
      service: program.replace(/^\/.*\/|^-$/, '').replace(/(?<=.)[/(].*/, ''),
      priority: code ? severityOfSyslog(String(Number(code) % 8)) : severityOf(level),
      text: line.slice(match[0].length),
      isCertain: Boolean(pid ?? code) || program === 'kernel',
    }
  }
  return undefined
}

const SCANNED_CHARS = 500
const OSLO = String.raw`^(?:\S+ \S+ )?\d+ (?:ERROR|TRACE|CRITICAL|WARNING) [\w.]+`
const OSLO_CONTEXT = String.raw`\[(?:req-|None |-[\] ])`

/** Lines that have a time of their own and yet go on with the entry before. The part in `header` is dropped. */
const CONTINUATIONS: { line: RegExp; after?: RegExp }[] = [
  {
    line: /^(\s|Caused by:|Traceback \(|During handling of|The above exception|goroutine \d|(?:[a-z_$][\w$]*\.)+\w*(?:Exception|Error)\b)/,
  },
  // The last line of a Python traceback.
  { line: /^(\w+(Error|Exception)\b|(\w+\.)+[A-Z]\w+(:|$))/, after: /Traceback.*\n\s[^\n]*$/s },
  // A frame of a Go panic.
  { line: /^(created by |[\w./*()[\]-]+\(.*\)$)/, after: /\ngoroutine \d/ },
  // PostgreSQL.
  { line: /^(?<header>(?:\S+ ){0,6})(?=(?:DETAIL|HINT|STATEMENT|CONTEXT|QUERY): {2})/ },
  // OpenStack repeats its header, without the request's context, on each line of a traceback.
  {
    line: new RegExp(String.raw`(?<header>${OSLO}(?: |$)(?!${OSLO_CONTEXT})(?:\[instance: [^\]]*\] ?)?)`),
    after: new RegExp(`${OSLO} ${OSLO_CONTEXT}`),
  },
]

/** What the line adds to the entry before it, or undefined if it begins an entry of its own. */
export function continuationOf(before: string, text: string): string | undefined {
  for (const { line, after } of CONTINUATIONS) {
    const match = line.exec(text.slice(0, SCANNED_CHARS))
    if (match && (after?.test(before) ?? true)) return text.slice(match.groups?.header?.length ?? 0)
  }
  return undefined
}
