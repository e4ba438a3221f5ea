{{- $image := required "set image to Moorage's image in a registry of yours; `moorage image push` puts it there" .Values.image }}
apiVersion: apps/v1
kind: Deployment
metadata:
  name: moorage-manager
  namespace: {{ .Release.Namespace }}
  labels: {{- include "moorage.labels" . | nindent 4 }}
spec:
  replicas: {{ .Values.replicas }}
  selector:
    matchLabels: {{- include "moorage.selector" . | nindent 6 }}
  template:
    metadata:
      labels: {{- include "moorage.labels" . | nindent 8 }}
      annotations: {{ toJson .Values.podAnnotations }}
    spec:
      serviceAccountName: moorage-manager
      priorityClassName: {{ quote .Values.priorityClassName }}
      imagePullSecrets: {{ toJson .Values.imagePullSecrets }}
      nodeSelector: {{ toJson .Values.nodeSelector }}
      tolerations: {{ toJson .Values.tolerations }}
      affinity:
        podAntiAffinity:
          preferredDuringSchedulingIgnoredDuringExecution:
            - weight: 100
              podAffinityTerm:
                topologyKey: kubernetes.io/hostname
                labelSelector:
                  matchLabels: {{- include "moorage.selector" . | nindent 20 }}
      # The controllers get a minute to stop, and only then is the Lease handed on.
      terminationGracePeriodSeconds: 70
      securityContext:
        runAsNonRoot: true
        runAsUser: 65532
        runAsGroup: 65532
        fsGroup: 65532
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: manager
          image: {{ quote $image }}
          imagePullPolicy: {{ .Values.imagePullPolicy }}
          args:
            - manager
            - --apps-group={{ .Values.appsGroup }}
            - --metrics-address=:8080
            - --health-address=:8081
            {{- range $flag, $value := dict
              "image" $image
              "lease-duration" .Values.leaseDuration
              "log-format" .Values.log.format
              "log-level" .Values.log.level
              "autoscaler-image" .Values.autoscalerImage
              "kamaji-datastore" .Values.kamaji.dataStore
              "kubernetes-registry" .Values.kamaji.kubernetesRegistry
              "konnectivity-server-image" .Values.kamaji.konnectivityServerImage
              "konnectivity-agent-image" .Values.kamaji.konnectivityAgentImage
              "kubevirt" .Values.kubevirt.enabled
              "kubevirt-image-factory" .Values.kubevirt.imageFactory
              "kubevirt-chart-repository" .Values.kubevirt.chartRepository }}
            {{- if $value }}
            - {{ printf "--%s=%v" $flag $value | quote }}
            {{- end }}
            {{- end }}
          env:
            # By these a manager knows the cluster that it runs in, and reaches it without its load balancer.
            - {name: POD_NAMESPACE, valueFrom: {fieldRef: {fieldPath: metadata.namespace}}}
            - {name: POD_NAME, valueFrom: {fieldRef: {fieldPath: metadata.name}}}
            - {name: POD_UID, valueFrom: {fieldRef: {fieldPath: metadata.uid}}}
            {{- range .Values.env }}
            - {{ toJson . }}
            {{- end }}
          ports:
            - {name: metrics, containerPort: 8080}
            - {name: health, containerPort: 8081}
            - {name: gateways, containerPort: 16998}
          startupProbe:
            httpGet: {path: /healthz, port: health}
            periodSeconds: 2
            timeoutSeconds: 5
            failureThreshold: 90
          livenessProbe:
            httpGet: {path: /healthz, port: health}
            timeoutSeconds: 5
            failureThreshold: 6
          readinessProbe:
            httpGet: {path: /readyz, port: health}
            periodSeconds: 5
            timeoutSeconds: 5
          resources: {{ toJson .Values.resources }}
          terminationMessagePolicy: FallbackToLogsOnError
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts: [{name: spool, mountPath: /tmp}]
      volumes:
        - {name: spool, emptyDir: {{ toJson .Values.spool.emptyDir }}}
{{- if gt (int .Values.replicas) 1 }}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: moorage-manager
  namespace: {{ .Release.Namespace }}
  labels: {{- include "moorage.labels" . | nindent 4 }}
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels: {{- include "moorage.selector" . | nindent 6 }}
{{- end }}
{{- if .Values.gatewayService.enabled }}
---
apiVersion: v1
kind: Service
metadata:
  name: moorage-gateways
  namespace: {{ .Release.Namespace }}
  labels: {{- include "moorage.labels" . | nindent 4 }}
  annotations: {{ toJson .Values.gatewayService.annotations }}
spec:
  type: {{ .Values.gatewayService.type }}
  selector: {{- include "moorage.selector" . | nindent 4 }}
  ports: [{name: gateways, port: 16998, targetPort: gateways}]
{{- end }}
