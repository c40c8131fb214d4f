import { z } from 'zod'

const File = z.string().min(1).optional()

const TlsFiles = z
  .strictObject({
    /** The authorities to trust, in place of the system's. */
    caFile: File,
    /** Faultline's own certificate and key, for a server that asks for them. */
    certFile: File,
    keyFile: File,
    /** The name in the server's certificate, if it is not the one in the address. */
    serverName: z.string().min(1).optional(),
  })
  .refine(({ certFile, keyFile }) => !certFile === !keyFile, 'certFile and keyFile go together')
export type Tls = z.infer<typeof TlsFiles>

/** `true` is TLS with the system's authorities, and `false` is none. */
export const Tls = z.preprocess(
  (value) => (value === true ? {} : value === false ? undefined : value),
  TlsFiles.optional(),
)
