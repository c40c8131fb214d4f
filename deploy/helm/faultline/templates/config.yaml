apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ include "faultline.name" . }}
  namespace: {{ .Release.Namespace }}
  labels: {{- include "faultline.labels" . | nindent 4 }}
data:
  config.yaml: |
    {{- toYaml .Values.config | nindent 4 }}
