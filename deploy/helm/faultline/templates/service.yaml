{{- if .Values.roles.console.replicas }}
apiVersion: v1
kind: Service
metadata:
  name: {{ include "faultline.name" . }}
  namespace: {{ .Release.Namespace }}
  labels: {{- include "faultline.labels" . | nindent 4 }}
spec:
  type: {{ .Values.service.type }}
  selector:
    {{- include "faultline.selector" . | nindent 4 }}
    app.kubernetes.io/component: console
  ports:
    - { name: http, port: 4318, targetPort: http }
    - { name: grpc, port: 4317, targetPort: grpc }
{{- end }}
