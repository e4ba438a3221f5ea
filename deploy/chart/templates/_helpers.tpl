{{- define "moorage.selector" -}}
app.kubernetes.io/name: moorage
app.kubernetes.io/component: manager
{{- end }}

{{- define "moorage.labels" -}}
{{ include "moorage.selector" . }}
app.kubernetes.io/version: {{ .Chart.AppVersion | replace "+" "_" | trunc 63 | quote }}
{{- end }}
