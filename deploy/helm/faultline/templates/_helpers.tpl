{{- define "faultline.name" -}}
{{- ternary .Release.Name (printf "%s-faultline" .Release.Name) (contains "faultline" .Release.Name) | trunc 50 | trimSuffix "-" -}}
{{- end -}}

{{- define "faultline.selector" -}}
app.kubernetes.io/name: faultline
app.kubernetes.io/instance: {{ .Release.Name | quote }}
{{- end -}}

{{- define "faultline.labels" -}}
{{ include "faultline.selector" . }}
app.kubernetes.io/version: {{ .Chart.AppVersion | quote }}
app.kubernetes.io/managed-by: {{ .Release.Service }}
{{- end -}}

{{/* What the kubernetes role reads in a namespace. Secrets are not among them. */}}
{{- define "faultline.namespacedRules" -}}
- apiGroups: [""]
  resources: [pods, services, events, configmaps, serviceaccounts, persistentvolumeclaims, resourcequotas, limitranges]
  verbs: [list, watch]
- { apiGroups: [apps], resources: [deployments, replicasets, statefulsets, daemonsets], verbs: [list, watch] }
- { apiGroups: [batch], resources: [jobs], verbs: [list, watch] }
- { apiGroups: [autoscaling], resources: [horizontalpodautoscalers], verbs: [list, watch] }
- { apiGroups: [discovery.k8s.io], resources: [endpointslices], verbs: [list, watch] }
- { apiGroups: [networking.k8s.io], resources: [ingresses, networkpolicies], verbs: [list, watch] }
- { apiGroups: [gateway.networking.k8s.io], resources: [httproutes], verbs: [list, watch] }
- { apiGroups: [networking.istio.io], resources: [virtualservices, destinationrules], verbs: [list, watch] }
{{- end -}}
