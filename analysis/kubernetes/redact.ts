import { createHash } from 'node:crypto'
import type { ClusterObject } from '../../schemas/cluster-objects.js'
import type { Container, PodSpec } from '../../schemas/cluster-pod.js'
import type { Config } from '../../schemas/config/config.js'
import { secretScrubber } from '../redaction/redact.js'
import { ADDRESS_WORD } from './addresses.js'
import { containersOf, statusesOf } from './objects.js'
import { isController } from './workloads.js'

const MAX_VALUE_CHARS = 64_000
const MAX_CONFIG_MAP_CHARS = 256_000
const MAX_MESSAGE_CHARS = 2000

const SECRET_NAME =
  /passw|passphrase|secret|token|credential|apikey|requirepass|masterauth|(^|_)(pass|pwd|pw|keys?|auth|salt|dsn|private|pin)(_|$)/
const HARMLESS_NAME =
  /(^|_)(addr(ess)?|host|port|endpoint|server|service|name|user(name)?|file|path|dir|enabled|ttl|timeout)$|^(proxy|grpc|fastcgi|uwsgi)_pass$|auth\w*_ur[il]$/
const SETTING =
  /^([ \t]*(?:- |export )?["']?([\w.-]{1,100})["']?(?:[ \t]*[:=][ \t]*|[ \t]+))(?:[|>][+-]?(?:\n[ \t]+[^\s:]+(?=\n|$))+|\S.*)/gm
const LONG_WORD = /[A-Za-z0-9+_=]{24,}/g

function isSecretName(name: string): boolean {
  const words = name
    .replace(/([a-z])([A-Z])/g, '$1_$2')
    .replace(/[.-]/g, '_')
    .toLowerCase()
  return SECRET_NAME.test(words) && !HARMLESS_NAME.test(words)
}

/** Three hex digits show that a hidden value has changed, and are too few to give it away. */
function hidden(value: string): string {
  return `<secret> #${createHash('sha256').update(value).digest('hex').slice(0, 3)}`
}

const looksRandom = (word: string): boolean =>
  /^[0-9a-f]{32,}$/i.test(word) || (/\d/.test(word) && /[a-z]/.test(word) && /[A-Z]/.test(word))

/** Removes secrets from an object, in place. Addresses stay, since a diagnosis needs them. */
export function objectRedactor(config: Config): <Redacted extends ClusterObject>(object: Redacted) => Redacted {
  const { enabled } = config.redaction
  const scrubMessage = secretScrubber(config, MAX_MESSAGE_CHARS)
  const scrubValue = secretScrubber(config, MAX_VALUE_CHARS)
  const scrubSetting = (name: string, value: string): string => {
    if (!enabled) return scrubValue(value)
    if (value && isSecretName(name)) return hidden(value)
    // As one text, "auth:8080" would pass for a setting with a secret value.
    const [, host, port] = /^((?:\w+:\/\/)?[a-z0-9.-]+)(:\d{2,5}(?:\/\S*)?)$/.exec(value) ?? []
    if (host && port && ADDRESS_WORD.test(name)) return scrubSetting('', host) + scrubSetting('', port)
    const lines = value.includes('\n')
      ? value.replace(SETTING, (line, start, key) => (isSecretName(key) ? `${start}<secret>` : line))
      : value
    return scrubValue(lines).replace(LONG_WORD, (word) => (looksRandom(word) ? '<secret>' : word))
  }
  const scrubWords = (words: string[]): string[] =>
    words.map((word, index) => {
      const flag = words[index - 1] ?? ''
      if (enabled && /^--?[\w.-]+$/.test(flag) && isSecretName(flag) && !word.startsWith('-')) return '<secret>'
      // MySQL's clients take a password as -pPASSWORD, and Redis's as -a PASSWORD.
      if (enabled && /mysql|maria/.test(words.join(' ')))
        return scrubSetting('', word.replace(/(^|\s)-p\S+/g, '$1-p<secret>'))
      if (enabled && /redis-cli/.test(words.join(' ')))
        return flag === '-a' ? '<secret>' : scrubSetting('', word.replace(/ -a \S+/g, ' -a <secret>'))
      return scrubSetting('', word)
    })
  const scrubContainer = (container: Container): void => {
    for (const variable of container.env) variable.value &&= scrubSetting(variable.name, variable.value)
    container.command = scrubWords(container.command)
    container.args = scrubWords(container.args)
    for (const probe of [container.livenessProbe, container.readinessProbe, container.startupProbe]) {
      if (probe?.exec) probe.exec.command = scrubWords(probe.exec.command)
      if (probe?.httpGet) probe.httpGet.path = scrubMessage(probe.httpGet.path)
    }
  }
  const scrubSpec = (spec: PodSpec): void => containersOf(spec).forEach(scrubContainer)

  return (object) => {
    const withMessages: ({ message: string } | undefined)[] = object.kind === 'Event' ? [object] : []
    if ('status' in object && 'conditions' in object.status) withMessages.push(...object.status.conditions)
    if (isController(object)) scrubSpec(object.spec.template.spec)
    if (object.kind === 'Pod') {
      scrubSpec(object.spec)
      withMessages.push(
        object.status,
        ...statusesOf(object).flatMap(({ state, lastState }) => [
          state.waiting,
          state.terminated,
          lastState.terminated,
        ]),
      )
    }
    for (const each of withMessages) if (each) each.message = scrubMessage(each.message)
    if (object.kind === 'ConfigMap') {
      let room = MAX_CONFIG_MAP_CHARS
      for (const [key, value] of Object.entries(object.data)) {
        object.data[key] = room > 0 ? scrubSetting(key, value) : '…'
        room -= Math.min(value.length, MAX_VALUE_CHARS)
      }
    }
    return object
  }
}
