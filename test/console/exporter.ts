import { Metadata } from '@grpc/grpc-js'
import { OTLPTraceExporter } from '@opentelemetry/exporter-trace-otlp-grpc'
import { resourceFromAttributes } from '@opentelemetry/resources'
import { NodeTracerProvider, SimpleSpanProcessor } from '@opentelemetry/sdk-trace-node'

/** Sends one span with OpenTelemetry's gRPC exporter. */
export async function exportSpan(options: object, authorization: string) {
  const exporter = new OTLPTraceExporter({
    metadata: Metadata.fromHttp2Headers({ authorization }),
    ...options,
  })
  const resource = resourceFromAttributes({ 'service.name': 'cart' })
  const provider = new NodeTracerProvider({ resource, spanProcessors: [new SimpleSpanProcessor(exporter)] })
  provider.getTracer('test').startSpan('GET /cart').end()
  await provider.forceFlush().finally(() => provider.shutdown())
}
