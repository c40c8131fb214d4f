import { z } from 'zod'

const File = z.string().min(1).optional()

const TlsFiles = z
  .strictObject({
    caFile: File.describe("A PEM file of the authorities to trust, in place of the system's."),
    certFile: File.describe("A PEM file of Faultline's own certificate, for a server that asks for one."),
    keyFile: File.describe('A PEM file of its key, with no passphrase.'),
    serverName: z
      .string()
      .min(1)
      .optional()
      .describe("The name in the server's certificate, if it is not the one in the address."),
  })
  .refine(({ certFile, keyFile }) => !certFile === !keyFile, 'certFile and keyFile go together')
export type Tls = z.infer<typeof TlsFiles>

/** `true` is TLS with the system's authorities, and `false` is none. */
export const Tls = z.preprocess(
  (value) => (value === true ? {} : value === false ? undefined : value),
  TlsFiles.optional(),
)
