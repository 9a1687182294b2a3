{{- if .Values.proxy.replicas }}
{{- $proxy := list . "proxy" }}
{{- $resources := deepCopy .Values.proxy.resources }}
{{- if .Values.proxy.gpu }}
{{- $resources = merge $resources (dict "limits" (dict "nvidia.com/gpu" 1)) }}
{{- end }}
# Each pod keeps its own profile, whose certificate renews itself.
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: {{ include "portcullis.name" $proxy }}
spec:
  serviceName: {{ include "portcullis.name" $proxy }}
  replicas: {{ .Values.proxy.replicas }}
  podManagementPolicy: Parallel
  selector:
    matchLabels: {{- include "portcullis.labels" $proxy | nindent 6 }}
  template:
    metadata:
      labels: {{- include "portcullis.labels" $proxy | nindent 8 }}
      annotations:
        prometheus.io/scrape: "true"
        prometheus.io/port: "8473"
    spec:
      {{- include "portcullis.pod" . | nindent 6 }}
      nodeSelector: {{ toJson .Values.proxy.nodeSelector }}
      tolerations: {{ toJson .Values.proxy.tolerations }}
      initContainers:
        - name: login
          {{- include "portcullis.container" . | nindent 10 }}
          command:
            - sh
            - -c
            - test -e /data/profile/profile.toml || portcullis login --profile /data/profile <"/tokens/token-${HOSTNAME##*-}"
          volumeMounts:
            - {name: profile, mountPath: /data}
            - {name: tokens, mountPath: /tokens, readOnly: true}
      containers:
        - name: proxy
          {{- include "portcullis.container" . | nindent 10 }}
          {{- include "portcullis.probes" 8473 | nindent 10 }}
          command: [portcullis-proxy, run, --profile, /data/profile, --listen, "[::]:8472", --metrics-listen, "0.0.0.0:8473"]
          args:
            - --device={{ .Values.proxy.gpu | ternary "cuda" "cpu" }}
            {{- with .Values.proxy.nats }}
            - {{ printf "--nats=%s" . | quote }}
            {{- end }}
            {{- range .Values.proxy.extraArguments }}
            - {{ quote . }}
            {{- end }}
          env:
            {{- range list "NATS_USER" "NATS_PASSWORD" "NATS_TOKEN" }}
            - name: {{ . }}
              valueFrom:
                secretKeyRef: {name: {{ $.Values.proxy.secret | quote }}, key: {{ . }}, optional: true}
            {{- end }}
          ports:
            - {name: grpc, containerPort: 8472}
            - {name: metrics, containerPort: 8473}
          resources: {{- toYaml $resources | nindent 12 }}
          volumeMounts:
            - {name: profile, mountPath: /data}
      volumes:
        - name: tokens
          secret: {secretName: {{ .Values.proxy.secret | quote }}, defaultMode: 288}
  volumeClaimTemplates:
    - metadata: {name: profile}
      spec:
        accessModes: [ReadWriteOnce]
        resources:
          requests: {storage: 64Mi}
---
{{ include "portcullis.service" $proxy }}
{{- end }}
