import { EnvironmentError, InputError, messageOf } from '../../schemas/errors.js'

export interface CheckResult {
  /** "fail": `run` cannot work. "warn": it can, but perhaps not as hoped. */
  status: 'ok' | 'warn' | 'fail'
  text: string
  fix?: string
}

/** What to do about a failure whose message matches. The first that matches is given. */
export type Remedies = [symptom: RegExp, fix: string][]

/** The results of one check, ending with the failure that stopped it, if any did. */
export async function collect(check: AsyncIterable<CheckResult>, remedies: Remedies = []): Promise<CheckResult[]> {
  const results: CheckResult[] = []
  try {
    for await (const result of check) results.push(result)
    return results
  } catch (error) {
    if (!(error instanceof EnvironmentError || error instanceof InputError)) throw error
    const text = messageOf(error)
    return [...results, { status: 'fail', text, fix: remedies.find(([symptom]) => symptom.test(text))?.[1] }]
  }
}

export const reachRemedies = (key: string): Remedies => [
  [/ENOTFOUND|EAI_AGAIN|name resolution|dns error/i, `The name does not resolve on this machine: check ${key}.`],
  [/ECONNREFUSED|Connection refused/, `Nothing listens there: start the server, or correct ${key}.`],
  [/timeout|timed out|ETIMEDOUT|UNREACH|DEADLINE/i, `Nothing answers: check ${key}, and any firewall on the way.`],
]

export const tlsRemedies = (key: string): Remedies => [
  [/altnames|not valid for name/i, `Use a name that the certificate has, or set ${key}.serverName to one.`],
  [/certificate has expired/i, "Renew the server's certificate, or correct this machine's clock."],
  [
    /alert.*(certificate|unknown ca)/i,
    `The server wants a client certificate that it trusts: set ${key}.certFile and ${key}.keyFile.`,
  ],
  [/self.signed|unable to (verify|get)/i, `Set ${key}.caFile to the authority that signed the server's certificate.`],
  [
    /wrong version number|packet length too long|before secure TLS/i,
    `The port seems not to speak TLS: use one that does, or remove ${key}.`,
  ],
]
