import { z } from 'zod'

const LINK_FIELDS = [
  'service',
  'component',
  'environment',
  'signal',
  'traceId',
  'from',
  'to',
  'fromMs',
  'toMs',
] as const
export type LinkFields = Record<(typeof LINK_FIELDS)[number], string>

/** A name alone in braces, so that the JSON in a Grafana address is left as it is. */
export const PLACEHOLDER = /\{(\w+)\}/g

const WebAddress = z
  .string()
  .refine(
    (text) => /^https?:\/\/[^\s/?#{}@\\]+([/?#]|$)/i.test(text) && URL.canParse(text),
    'expected an http or https URL, with no password or placeholder in its host',
  )

const LinkTemplate = WebAddress.refine(
  (text) => [...text.matchAll(PLACEHOLDER)].every(([, name]) => LINK_FIELDS.some((field) => field === name)),
  `the placeholders are ${LINK_FIELDS.map((field) => `{${field}}`).join(', ')}`,
)

export const consoleConfig = {
  console: z
    .strictObject({
      url: WebAddress.refine((text) => /^\w+:\/\/[^/?#]+\/?$/.test(text), 'expected no path after the host')
        .optional()
        .describe(
          'Where people reach the console, if that is not where it listens. Links in notifications begin with it.',
        ),
      tls: z
        .strictObject({
          certFile: z.string().min(1).describe("The certificate's PEM file."),
          keyFile: z.string().min(1).describe("Its key's PEM file."),
        })
        .optional()
        .describe('Serves HTTP, probes included, and gRPC over TLS.'),
      userHeader: z
        .string()
        .regex(/^[\w-]+$/, "expected a header's name")
        .toLowerCase()
        .optional()
        .describe(
          'The header in which a sign-in proxy names the user. Set it only if every request comes through that proxy.',
        ),
      links: z
        .strictObject({
          trace: LinkTemplate.describe('The URL of a trace.'),
          logs: LinkTemplate.describe("The URL of a service's logs."),
          metric: LinkTemplate.describe('The URL of a chart.'),
        })
        .partial()
        .default({})
        .describe("Where each kind of evidence can be seen in the team's own tools."),
    })
    .prefault({}),
}
