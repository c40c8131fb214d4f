# No image is published. Build deploy/Dockerfile, and push it to a registry that your nodes can reach.
image:
  repository: faultline
  tag: "" # The chart's appVersion.
  pullPolicy: IfNotPresent
  pullSecrets: []

# The chart holds no secret. Each of these names a key of a Secret that you create. An empty name means none.
secrets:
  token: { name: faultline, key: token } # FAULTLINE_TOKEN: 16 characters or more.
  sendToken: { name: faultline, key: send-token } # Allows only sending: for Collectors, Prometheus and Alertmanager.
  postgresPassword: { name: faultline, key: postgres-password }
  kafkaPassword: { name: "", key: kafka-password }
  temporalApiKey: { name: "", key: temporal-api-key }

# Faultline's configuration file. Any key of docs/reference.md may go here, but no password.
config:
  kafka:
    brokers: ["kafka:9092"]
  temporal:
    address: temporal-frontend:7233
  store:
    location: postgres://faultline@postgres:5432/faultline
  kubernetes:
    # Empty: all. Otherwise the chart grants a Role in each of these, in place of rights across the cluster.
    namespaces: []

# A role with 0 replicas is left out. Without the kubernetes role, the chart grants no rights at all.
roles:
  summarizer: { replicas: 1, resources: { requests: { cpu: 500m, memory: 512Mi }, limits: { memory: 2Gi } } }
  sentinel: { replicas: 1, resources: { requests: { cpu: 250m, memory: 512Mi }, limits: { memory: 2Gi } } }
  worker: { replicas: 1, resources: { requests: { cpu: 250m, memory: 512Mi }, limits: { memory: 2Gi } } }
  enricher: { replicas: 1, resources: { requests: { cpu: 50m, memory: 192Mi }, limits: { memory: 512Mi } } }
  console: { replicas: 1, resources: { requests: { cpu: 100m, memory: 256Mi }, limits: { memory: 1Gi } } }
  kubernetes: { replicas: 1, resources: { requests: { cpu: 50m, memory: 256Mi }, limits: { memory: 768Mi } } }

# The console, the API and OTLP.
service:
  type: ClusterIP

# Needs the Prometheus Operator. kube-prometheus-stack picks it up only with the label release: <its release's name>.
serviceMonitor:
  enabled: false
  interval: 30s
  labels: {}

# For every role: further secrets, such as a model's key or a Slack URL, and files, such as a CA's certificate.
extraEnv: []
extraVolumes: []
extraVolumeMounts: []

podAnnotations: {}
nodeSelector: {}
tolerations: []
affinity: {}
