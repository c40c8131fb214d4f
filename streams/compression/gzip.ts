import { gunzipSync } from 'node:zlib'
import { decompressor, moreThan } from './bound.js'

// Not on the thread pool: on a busy machine, a trip there for each small batch leaves a consumer ever further behind.
export const gzip = decompressor('gzip', (bytes, maxBytes) => {
  try {
    return gunzipSync(bytes, { maxOutputLength: maxBytes })
  } catch (error) {
    throw error instanceof RangeError ? moreThan(maxBytes) : error
  }
})
