import type { Deviation } from '../deviations/deviation.js'
import { examinedOf } from '../deviations/examined.js'
import { type Context, MESSAGES, type Rule, theCaller } from './rule.js'

const DELAY = { family: 'network', type: 'network delay', reason: 'network-delay' } as const

/** A slow query is slow alone. When every kind of call to a server is slower by the same time, the way there is. */
function delaysEveryCall({ signal, observed, baseline }: Deviation, { scan, moved }: Context): boolean {
  const isSibling = (other: Deviation['signal']): boolean =>
    other.entity === signal.entity && other.caller === signal.caller && other.role === 'duration' && !other.tail
  if (!signal.system || !isSibling(signal) || moved(signal.entity, 'locks', 'saturation', 'cpu').length > 0)
    return false
  const alike = moved(signal.entity, 'duration').filter((other) => {
    const ratio = (other.observed - other.baseline) / (observed - baseline)
    return isSibling(other.signal) && ratio > 0.4 && ratio < 2.5
  })
  return alike.length >= 2 && alike.length >= 0.6 * examinedOf(scan, signal.entity).filter(isSibling).length
}

export const NETWORK: Rule[] = [
  {
    family: 'configuration',
    type: 'unknown host name',
    reason: 'dns-failure',
    advice: 'Check the address that {name} is configured with, and then that DNS answers for it from one of its pods.',
    roles: MESSAGES,
    says: /name or service not known|ENOTFOUND|EAI_AGAIN|no such host|UnknownHost|(could not|failed to) (resolve(?! placeholder)|translate host)|failure in name resolution/i,
    blames: theCaller,
    rank: 3,
  },
  {
    family: 'configuration',
    type: 'certificate refused',
    reason: 'certificate-invalid',
    advice: 'Check the expiry date, names and chain of the certificate of {name}, and renew it.',
    roles: MESSAGES,
    says: /certificate (has expired|verify failed|is not valid|signed by unknown)|x509:|CERT_HAS_EXPIRED|PKIX path/i,
    rank: 4,
  },
  {
    family: 'network',
    type: 'connection table full',
    reason: 'conntrack-full',
    advice: 'Raise nf_conntrack_max on {name}, and find the pod that opens so many connections.',
    rank: 3,
  },
  { family: 'network', type: 'packet loss', reason: 'packet-loss', roles: ['network-errors'], rank: 1.3 },
  { ...DELAY, roles: ['wire-time'], rank: 1.1 },
  { ...DELAY, roles: ['duration'], when: delaysEveryCall, rank: 1.6 },
]
