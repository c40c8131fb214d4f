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
  /** The address before the API's own path. It may hold a user and a password. Unset: this source is not used. */
  url: SourceUrl.optional(),
  /** The environment variable that holds the token. It is sent as a bearer token, or as the password of `username`. */
  tokenEnv: z.string().min(1).default(tokenEnv),
  /** For basic authentication, as Grafana Cloud asks for. */
  username: z.string().min(1).optional(),
  /** Sent as X-Scope-OrgID. */
  tenant: z.coerce.string().pipe(HeaderValue).optional(),
  /** More headers, such as another tenant header. */
  headers: z.record(z.string().regex(/^[\w-]+$/, "expected a header's name"), HeaderValue).default({}),
  /** Of one request. */
  timeout: Duration.refine((ms) => ms > 0 && ms <= MAX_TIMEOUT_MS, 'expected 1ms to 5m').prefault('15s'),
  /** The environment that all its telemetry belongs to. Unset: it serves every environment. */
  environment: z.string().min(1).optional(),
})

/** Labels, each with the value or the values that it must have. They are added to every query. */
const labels = z.record(LabelName, z.union([z.array(z.coerce.string()), z.coerce.string()])).default({})

export const sourcesConfig = {
  /** Servers that the tools query during an investigation, and that `diagnose` reads when it is given no files. */
  sources: z
    .strictObject({
      /** Prometheus, or what speaks its API: Thanos, Mimir, VictoriaMetrics. */
      prometheus: z
        .strictObject({
          ...server('FAULTLINE_PROMETHEUS_TOKEN'),
          labels,
          /** The most samples that one diagnosis reads. Metrics that the catalogue knows are read first. */
          maxSamples: z.int().positive().default(3_000_000),
          /** How much history `run` reads into its long memory on its first start. 0s turns that off. */
          backfill: Duration.refine((ms) => ms <= MEMORY_MS, 'expected at most 14d').prefault('14d'),
        })
        .prefault({}),
      loki: z
        .strictObject({
          ...server('FAULTLINE_LOKI_TOKEN'),
          labels,
          /** The label that names a stream's service. Unset: the first of the usual ones that Loki has. */
          serviceLabel: LabelName.optional(),
          /** The most lines that one diagnosis reads. If there are more, it reads only errors and warnings. */
          maxLines: z.int().positive().default(200_000),
        })
        .prefault({}),
      /** Jaeger's query service, usually on port 16686. */
      jaeger: z.strictObject(server('FAULTLINE_JAEGER_TOKEN')).prefault({}),
      tempo: z.strictObject(server('FAULTLINE_TEMPO_TOKEN')).prefault({}),
    })
    .prefault({}),
}

export type Sources = z.infer<typeof sourcesConfig.sources>
export type SourceName = keyof Sources
