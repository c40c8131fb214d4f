# Values for the chart open-telemetry/opentelemetry-collector, installed in the namespace faultline:
#   helm install collector open-telemetry/opentelemetry-collector -n faultline -f deploy/kubernetes/collector-values.yaml
# On each node it takes OTLP on ports 4317 and 4318, reads the pods' logs and the kubelet's metrics, and sends all to Faultline.
mode: daemonset
image:
  repository: otel/opentelemetry-collector-k8s
command:
  name: otelcol-k8s

presets:
  logsCollection: { enabled: true }
  kubeletMetrics: { enabled: true }
  kubernetesAttributes: { enabled: true }

extraEnvs:
  - name: FAULTLINE_TOKEN
    valueFrom:
      secretKeyRef: { name: faultline, key: send-token }

config:
  processors:
    # A batch must arrive well within Faultline's kafka.lateness.
    batch: { timeout: 1s, send_batch_size: 512, send_batch_max_size: 512 }
  exporters:
    otlp_http/faultline:
      endpoint: http://faultline.faultline.svc:4318
      headers:
        Authorization: Bearer ${env:FAULTLINE_TOKEN}
  service:
    pipelines:
      traces: { exporters: [otlp_http/faultline] }
      metrics: { exporters: [otlp_http/faultline] }
      logs: { exporters: [otlp_http/faultline] }
