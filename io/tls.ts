import { readFileSync } from 'node:fs'
import { createSecureContext } from 'node:tls'
import type { Tls } from '../schemas/config/tls.js'
import { InputError, messageOf } from '../schemas/errors.js'

export interface TlsMaterial {
  ca?: Buffer
  cert?: Buffer
  key?: Buffer
  servername?: string
}

/** Reads the PEM files that `configKey` names. It checks them, since the libraries would only fail to connect. */
export function readTls(tls: Tls, configKey: string): TlsMaterial {
  function read(field: 'caFile' | 'certFile' | 'keyFile'): Buffer | undefined {
    const path = tls[field]
    if (path === undefined) return undefined
    try {
      const pem = readFileSync(path)
      if (!pem.includes('-----BEGIN ')) throw new Error(`${path} is not in PEM form`)
      return pem
    } catch (error) {
      throw new InputError(`${configKey}.${field}: ${messageOf(error)}`)
    }
  }
  const material = { ca: read('caFile'), cert: read('certFile'), key: read('keyFile'), servername: tls.serverName }
  try {
    createSecureContext(material)
  } catch (error) {
    throw new InputError(`${configKey}: certFile and keyFile must be a pair, with no passphrase (${messageOf(error)})`)
  }
  return material
}
