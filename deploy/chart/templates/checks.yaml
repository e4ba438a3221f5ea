{{- if ne .Release.Namespace "moorage-system" }}
{{- fail "Moorage keeps its tokens in moorage-system; install it with --namespace moorage-system --create-namespace" }}
{{- end }}
{{- if not (has .Values.appsGroup (list "apps.cozystack.io" "apps.moorage.dev")) }}
{{- fail "appsGroup must be apps.cozystack.io or apps.moorage.dev" }}
{{- end }}
{{- if and (.Capabilities.APIVersions.Has "cozystack.io/v1alpha1") (ne .Values.appsGroup "apps.moorage.dev") }}
{{- fail "Cozystack owns apps.cozystack.io here; set appsGroup to apps.moorage.dev" }}
{{- end }}
{{- if and (.Capabilities.APIVersions.Has "cluster.x-k8s.io/v1beta1") (not (.Capabilities.APIVersions.Has "cluster.x-k8s.io/v1beta2")) }}
{{- fail "this cluster's Cluster API is too old; Moorage needs 1.11 or later" }}
{{- end }}
{{- with lookup "apps/v1" "Deployment" .Release.Namespace "moorage-manager" }}
{{- if not (has (printf "--apps-group=%s" $.Values.appsGroup) (first .spec.template.spec.containers).args) }}
{{- fail "appsGroup cannot change: the tenants' objects would stay behind in the old group" }}
{{- end }}
{{- end }}
