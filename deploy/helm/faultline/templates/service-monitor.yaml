{{- if .Values.serviceMonitor.enabled }}
{{- $name := include "faultline.name" . }}
apiVersion: v1
kind: Service
metadata:
  name: {{ $name }}-metrics
  namespace: {{ .Release.Namespace }}
  labels:
    {{- include "faultline.labels" . | nindent 4 }}
    app.kubernetes.io/component: metrics
spec:
  clusterIP: None
  # A role that is not ready says why in its metrics.
  publishNotReadyAddresses: true
  selector: {{- include "faultline.selector" . | nindent 4 }}
  ports:
    - { name: http, port: 4318, targetPort: http }
---
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata:
  name: {{ $name }}
  namespace: {{ .Release.Namespace }}
  labels:
    {{- include "faultline.labels" . | nindent 4 }}
    {{- with .Values.serviceMonitor.labels }}{{ toYaml . | nindent 4 }}{{ end }}
spec:
  selector:
    matchLabels:
      {{- include "faultline.selector" . | nindent 6 }}
      app.kubernetes.io/component: metrics
  endpoints:
    - port: http
      interval: {{ .Values.serviceMonitor.interval }}
      authorization:
        credentials: { name: {{ quote .Values.secrets.token.name }}, key: {{ quote .Values.secrets.token.key }} }
{{- end }}
