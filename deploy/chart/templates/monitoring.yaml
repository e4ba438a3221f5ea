{{- with .Values.monitoring }}
{{- if .podMonitor }}
---
apiVersion: monitoring.coreos.com/v1
kind: PodMonitor
metadata:
  name: moorage
  namespace: {{ $.Release.Namespace }}
  labels: {{ toJson .labels }}
spec:
  selector:
    matchLabels: {{- include "moorage.selector" $ | nindent 6 }}
  podMetricsEndpoints: [{port: metrics}]
{{- end }}
{{- if .rules }}
---
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  name: moorage
  namespace: {{ $.Release.Namespace }}
  labels: {{ toJson .labels }}
spec: {{- $.Files.Get "files/monitoring/alerts.yaml" | nindent 2 }}
{{- end }}
{{- if .dashboard }}
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: moorage-dashboard
  namespace: {{ $.Release.Namespace }}
  labels: {{ merge (dict "grafana_dashboard" "1") .labels | toJson }}
data:
  moorage.json: {{ $.Files.Get "files/monitoring/dashboard.json" | quote }}
{{- end }}
{{- end }}
