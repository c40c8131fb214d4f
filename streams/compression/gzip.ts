import { promisify } from 'node:util'
import { gunzip } from 'node:zlib'
import { decompressor, moreThan } from './bound.js'

export const gzip = decompressor('gzip', (bytes, maxBytes) =>
  promisify(gunzip)(bytes, { maxOutputLength: maxBytes }).catch((error: unknown) => {
    throw error instanceof RangeError ? moreThan(maxBytes) : error
  }),
)
