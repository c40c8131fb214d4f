# An OpenTelemetry Collector (contrib) that takes OTLP from your services and writes it where Faultline reads.
receivers:
  otlp:
    protocols:
      grpc: { endpoint: "0.0.0.0:4317" }
      http: { endpoint: "0.0.0.0:4318" }

processors:
  # A batch must fit one Kafka message, and arrive well within Faultline's kafka.lateness.
  batch:
    timeout: 1s
    send_batch_size: 512
    send_batch_max_size: 512

exporters:
  # Its default topics and encoding are Faultline's too.
  kafka:
    brokers: ["kafka:9092"]
    producer:
      # Faultline unpacks snappy nine times as fast as zstd, whose batches are a quarter smaller.
      compression: snappy
      required_acks: -1

service:
  pipelines:
    traces: { receivers: [otlp], processors: [batch], exporters: [kafka] }
    metrics: { receivers: [otlp], processors: [batch], exporters: [kafka] }
    logs: { receivers: [otlp], processors: [batch], exporters: [kafka] }
