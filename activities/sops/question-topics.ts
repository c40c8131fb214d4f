import { unique } from '../../analysis/collections.js'
import type { Role } from '../../analysis/signals/roles.js'
import type { Family } from '../../schemas/diagnosis.js'
import type { Check } from '../../schemas/sop.js'

interface Topic {
  words: RegExp
  roles: Role[]
  family?: Family
}

const DELAYS: Role[] = ['latency', 'duration', 'self-time', 'client-latency']

const TOPICS: Topic[] = [
  { words: /\b(cpu|processor|throttl\w*)\b/, roles: ['cpu', 'cpu-throttling'], family: 'cpu' },
  { words: /\b(memory|heap|ram|oom\w*)\b/, roles: ['memory', 'oom'], family: 'memory' },
  { words: /\b(disks?|volumes?|file ?system|iops|inodes?)\b/, roles: ['disk'], family: 'disk' },
  { words: /\b(network|packets?|retransmi\w*|dns)\b/, roles: ['wire-time', 'network-errors'], family: 'network' },
  { words: /\b(restart(s|ed|ing)|crash\w*)\b/, roles: ['restarts', 'oom'], family: 'availability' },
  {
    words: /\b(down|running|ready|healthy|(un)?(reachable|available)|outage)\b/,
    roles: ['up', 'reporting', 'no-answer'],
    family: 'availability',
  },
  { words: /\b(traffic|load|request rate|rps|qps|throughput)\b/, roles: ['traffic', 'call-rate'], family: 'traffic' },
  { words: /\b(config\w*|settings?|flags?)\b/, roles: ['change'], family: 'configuration' },
  { words: /\b(deploy\w*|releases?d?|rollouts?|versions?)\b/, roles: ['deploy'], family: 'code' },
  { words: /\b(errors?|5xx|500s?|fail\w*|exceptions?)\b/, roles: ['errors', 'error-log'], family: 'code' },
  { words: /\b(latency|slow\w*|p9\d|response times?|time ?outs?)\b/, roles: DELAYS },
  { words: /\b(pools?|queues?|backlog|lag|threads?|connections?|saturat\w*)\b/, roles: ['saturation'] },
  { words: /\b(alerts?)\b/, roles: ['alert'] },
]

const RELATIVES: [RegExp, Check['of']][] = [
  [/\b(dependenc\w*|depends on|downstream|callees?)\b/, 'dependencies'],
  [/\b(callers?|clients?)\b/, 'callers'],
  [/\b(neighbou?rs?|other (services|pods) on)\b/, 'neighbours'],
  [/\b(node|host)\b/, 'node'],
]

const topicsIn = (text: string): Topic[] => TOPICS.filter(({ words }) => words.test(text.toLowerCase()))

/** The one family that a title names, if it names just one. */
export function familyIn(title: string): Family | undefined {
  const families = unique(topicsIn(title).flatMap(({ family }) => family ?? []))
  return families.length === 1 ? families[0] : undefined
}

/** The Code role's rule: the check that a question in plain words asks for, if its words name one. */
export function checkFor(question: string): Check | undefined {
  // What is between backticks is a command or a name, and says nothing of the topic.
  const text = question.toLowerCase().replace(/`[^`]*`|"[^"]*"|https?:\S+/g, ' ')
  const of = RELATIVES.find(([words]) => words.test(text))?.[1]
  const whose = of ? { of } : {}
  if (/\blog(s|ged|ging)?\b/.test(text)) {
    const matching = [...question.matchAll(/"([^"]{1,100})"/g)].map(([, words = '']) => words).slice(0, 20)
    return {
      tool: 'logs',
      ...whose,
      ...(matching.length > 0 ? { matching } : { roles: ['error-log', 'warning-log'] }),
      direction: 'up',
    }
  }
  if (/\b(one|single|all|every|which|some|compare)( of)?( the| its)? (pod|replica|instance)s?\b/.test(text)) {
    return { tool: 'pods' }
  }
  const roles = unique(topicsIn(text).flatMap((topic) => topic.roles)).slice(0, 12)
  if (roles.length === 0) return /\bchange[sd]?\b/.test(text) ? { tool: 'changes', ...whose } : undefined
  if (roles.every((role) => role === 'deploy' || role === 'change')) return { tool: 'changes', ...whose, roles }
  return { tool: 'signals', ...whose, roles, ...(!roles.includes('up') && { direction: 'up' }) }
}
