{{- $name := include "faultline.name" . }}
{{- $variables := dict "token" "FAULTLINE_TOKEN" "sendToken" "FAULTLINE_SEND_TOKEN" "postgresPassword" "PGPASSWORD" "kafkaPassword" "FAULTLINE__KAFKA__SASL__PASSWORD" "temporalApiKey" "FAULTLINE__TEMPORAL__API_KEY" }}
{{- $scheme := ternary "HTTP" "HTTPS" (empty (dig "console" "tls" nil .Values.config)) }}
{{- range $role, $settings := .Values.roles }}
{{- if $settings.replicas }}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ $name }}-{{ $role }}
  namespace: {{ $.Release.Namespace }}
  labels:
    {{- include "faultline.labels" $ | nindent 4 }}
    app.kubernetes.io/component: {{ $role }}
spec:
  replicas: {{ $settings.replicas }}
  {{- if eq $role "kubernetes" }}
  # Two watches would report each change twice.
  strategy: { type: Recreate }
  {{- end }}
  selector:
    matchLabels:
      {{- include "faultline.selector" $ | nindent 6 }}
      app.kubernetes.io/component: {{ $role }}
  template:
    metadata:
      labels:
        {{- include "faultline.labels" $ | nindent 8 }}
        app.kubernetes.io/component: {{ $role }}
      annotations:
        checksum/config: {{ toYaml $.Values.config | sha256sum | quote }}
        {{- with $.Values.podAnnotations }}{{ toYaml . | nindent 8 }}{{ end }}
    spec:
      {{- if eq $role "kubernetes" }}
      serviceAccountName: {{ $name }}
      {{- end }}
      automountServiceAccountToken: {{ eq $role "kubernetes" }}
      enableServiceLinks: false
      terminationGracePeriodSeconds: 30
      securityContext:
        runAsNonRoot: true
        runAsUser: 1000
        runAsGroup: 1000
        fsGroup: 1000
        seccompProfile: { type: RuntimeDefault }
      {{- with $.Values.image.pullSecrets }}
      imagePullSecrets:
        {{- range . }}
        - name: {{ quote . }}
        {{- end }}
      {{- end }}
      containers:
        - name: faultline
          image: "{{ $.Values.image.repository }}:{{ $.Values.image.tag | default $.Chart.AppVersion }}"
          imagePullPolicy: {{ $.Values.image.pullPolicy }}
          args: [run, --host, 0.0.0.0, --roles, {{ $role }}]
          ports:
            - { name: http, containerPort: 4318 }
            {{- if eq $role "console" }}
            - { name: grpc, containerPort: 4317 }
            {{- end }}
          env:
            - { name: FAULTLINE_CONFIG, value: /etc/faultline/config/config.yaml }
            - { name: FAULTLINE_HOME, value: /tmp/faultline }
            {{- range $secret, $reference := $.Values.secrets }}
            {{- if $reference.name }}
            - name: {{ get $variables $secret }}
              valueFrom:
                secretKeyRef: { name: {{ quote $reference.name }}, key: {{ quote $reference.key }} }
            {{- end }}
            {{- end }}
            {{- with $.Values.extraEnv }}{{ toYaml . | nindent 12 }}{{ end }}
          startupProbe:
            httpGet: { path: /healthz, port: http, scheme: {{ $scheme }} }
            periodSeconds: 5
            timeoutSeconds: 5
            failureThreshold: 60
          livenessProbe:
            httpGet: { path: /healthz, port: http, scheme: {{ $scheme }} }
            periodSeconds: 20
            timeoutSeconds: 10
            failureThreshold: 6
          readinessProbe:
            httpGet: { path: /readyz, port: http, scheme: {{ $scheme }} }
            timeoutSeconds: 5
          resources: {{ toJson ($settings.resources | default dict) }}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: { drop: [ALL] }
          volumeMounts:
            - { name: config, mountPath: /etc/faultline/config, readOnly: true }
            - { name: tmp, mountPath: /tmp }
            {{- with $.Values.extraVolumeMounts }}{{ toYaml . | nindent 12 }}{{ end }}
      volumes:
        - { name: config, configMap: { name: {{ $name }} } }
        - { name: tmp, emptyDir: {} }
        {{- with $.Values.extraVolumes }}{{ toYaml . | nindent 8 }}{{ end }}
      nodeSelector: {{ toJson $.Values.nodeSelector }}
      tolerations: {{ toJson $.Values.tolerations }}
      affinity: {{ toJson $.Values.affinity }}
{{- end }}
{{- end }}
