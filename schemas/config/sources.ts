import { z } from 'zod'
import { MEMORY_MS } from '../series-query.js'
import { Duration } from './duration.js'

const MAX_TIMEOUT_MS = 300_000
const HeaderValue = z.string().regex(/^[ -~]+$/, 'expected ASCII text')
const LabelName = z.string().regex(/^[a-zA-Z_]\w*$/, "expected a label's name")

export const SourceUrl = z
  .url({ protocol: /^https?$/, error: 'expected an http or https URL, such as http://localhost:9090' })
  .refine((url) => /^https?:\/\/[^?#]+$/i.test(url), 'expected an http or https URL with no ? or #')

const server = (tokenEnv: string) => ({
  url: SourceUrl.optional().describe(
    "The address before the API's own path. It may hold a user and a password. Unset: this source is not used.",
  ),
  tokenEnv: z
    .string()
    .min(1)
    .default(tokenEnv)
    .describe(
      'The environment variable that holds the token. It is sent as a bearer token, or as the password of `username`.',
    ),
  username: z.string().min(1).optional().describe('For basic authentication, as Grafana Cloud asks for.'),
  tenant: z.coerce.string().pipe(HeaderValue).optional().describe('Sent as X-Scope-OrgID.'),
  headers: z
    .record(z.string().regex(/^[\w-]+$/, "expected a header's name"), HeaderValue)
    .default({})
    .describe('More headers, such as another tenant header.'),
  timeout: Duration.refine((ms) => ms > 0 && ms <= MAX_TIMEOUT_MS, 'expected 1ms to 5m')
    .prefault('15s')
    .describe('The time for one request, up to 5m.'),
  environment: z
    .string()
    .min(1)
    .optional()
    .describe('The environment that all its telemetry belongs to. Unset: it serves every environment.'),
})

const labels = z
  .record(LabelName, z.union([z.array(z.coerce.string()), z.coerce.string()]))
  .default({})
  .describe('Labels, each with the value or the values that it must have. They are added to every query.')

export const sourcesConfig = {
  sources: z
    .strictObject({
      prometheus: z
        .strictObject({
          ...server('FAULTLINE_PROMETHEUS_TOKEN'),
          labels,
          maxSamples: z
            .int()
            .positive()
            .default(3_000_000)
            .describe('The most samples that one diagnosis reads. Metrics that the catalogue knows are read first.'),
          backfill: Duration.refine((ms) => ms <= MEMORY_MS, 'expected at most 14d')
            .prefault('14d')
            .describe('How much history `run` reads into its long memory on its first start. 0s turns that off.'),
        })
        .prefault({})
        .describe('Prometheus, or what speaks its API: Thanos, Mimir, VictoriaMetrics.'),
      loki: z
        .strictObject({
          ...server('FAULTLINE_LOKI_TOKEN'),
          labels,
          serviceLabel: LabelName.optional().describe(
            "The label that names a stream's service. Unset: the first of the usual ones that Loki has.",
          ),
          maxLines: z
            .int()
            .positive()
            .default(200_000)
            .describe('The most lines that one diagnosis reads. If there are more, it reads only errors and warnings.'),
        })
        .prefault({})
        .describe('Loki.'),
      jaeger: z
        .strictObject(server('FAULTLINE_JAEGER_TOKEN'))
        .prefault({})
        .describe("Jaeger's query service, usually on port 16686."),
      tempo: z.strictObject(server('FAULTLINE_TEMPO_TOKEN')).prefault({}).describe('Tempo.'),
    })
    .prefault({})
    .describe(
      'Servers that the tools query during an investigation, and that `diagnose` reads when it is given no files.',
    ),
}

export type Sources = z.infer<typeof sourcesConfig.sources>
export type SourceName = keyof Sources
