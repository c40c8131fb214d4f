{{- if .Values.roles.kubernetes.replicas }}
{{- $name := include "faultline.name" . }}
{{- $role := printf "%s-%s" $name .Release.Namespace }}
{{- $namespaces := .Values.config.kubernetes.namespaces }}
apiVersion: v1
kind: ServiceAccount
metadata:
  name: {{ $name }}
  namespace: {{ .Release.Namespace }}
  labels: {{- include "faultline.labels" . | nindent 4 }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: {{ $role }}
  labels: {{- include "faultline.labels" . | nindent 4 }}
rules:
  - { apiGroups: [""], resources: [nodes, namespaces, persistentvolumes], verbs: [list, watch] }
  - { apiGroups: [networking.k8s.io], resources: [ingressclasses], verbs: [list, watch] }
  - { apiGroups: [storage.k8s.io], resources: [storageclasses], verbs: [list, watch] }
  {{- if not $namespaces }}{{ include "faultline.namespacedRules" . | nindent 2 }}{{ end }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: {{ $role }}
  labels: {{- include "faultline.labels" . | nindent 4 }}
roleRef: { apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: {{ $role }} }
subjects:
  - { kind: ServiceAccount, name: {{ $name }}, namespace: {{ .Release.Namespace }} }
{{- range $namespaces }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: {{ $role }}
  namespace: {{ quote . }}
  labels: {{- include "faultline.labels" $ | nindent 4 }}
rules: {{- include "faultline.namespacedRules" $ | nindent 2 }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: {{ $role }}
  namespace: {{ quote . }}
  labels: {{- include "faultline.labels" $ | nindent 4 }}
roleRef: { apiGroup: rbac.authorization.k8s.io, kind: Role, name: {{ $role }} }
subjects:
  - { kind: ServiceAccount, name: {{ $name }}, namespace: {{ $.Release.Namespace }} }
{{- end }}
{{- end }}
