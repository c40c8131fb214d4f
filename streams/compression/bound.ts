import { InputError, messageOf } from '../../schemas/errors.js'

export class TooLarge extends InputError {}

export const moreThan = (maxBytes: number): TooLarge =>
  new TooLarge(`it may hold ${maxBytes / 2 ** 20} MiB, counted after decompression`)

/** Throws TooLarge rather than make more than `maxBytes`, and an InputError on malformed bytes. */
export type Decompress = (bytes: Buffer, maxBytes: number) => Buffer

/** Gives whatever a library or a short read throws the name of the format. */
export function decompressor(format: string, decompress: Decompress): Decompress {
  return (bytes, maxBytes) => {
    try {
      return decompress(bytes, maxBytes)
    } catch (error) {
      throw error instanceof TooLarge ? error : new InputError(`bad ${format}: ${messageOf(error)}`)
    }
  }
}
