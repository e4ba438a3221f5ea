{{- /* What `moorage up` installs, from the same files. As templates the CRDs are upgraded, and they outlast the release. */}}
{{- range $path, $_ := .Files.Glob "files/{crds,policies,rbac,access}/*.yaml" }}
{{- range $.Files.Get $path | replace "apps.cozystack.io" $.Values.appsGroup | printf "\n%s" | splitList "\n---\n" }}
{{- $object := fromYaml . }}
{{- if $object.Error }}{{ fail (printf "%s: %s" $path $object.Error) }}{{ end }}
{{- if and $object (not (dig "metadata" "labels" "moorage.dev/only-for" "" $object)) }}
{{- if eq $object.kind "CustomResourceDefinition" }}
{{- $_ := merge $object.metadata (dict "annotations" (dict "helm.sh/resource-policy" "keep")) }}
{{- end }}
---
{{ toYaml $object }}
{{- end }}
{{- end }}
{{- end }}
