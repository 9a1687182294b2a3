{{- $server := list . "server" }}
{{- $name := include "portcullis.name" $server }}
{{- $addresses := append .Values.server.addresses (printf "%s.%s.svc:8470" $name .Release.Namespace) }}
apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ $name }}
data:
  server.toml: |
    addresses = {{ join "," $addresses | quote }}
    replicas = {{ .Values.server.replicas }}
    listen = "[::]:8470"
    metrics_listen = "0.0.0.0:8471"
    database = {{ required "set server.database" .Values.server.database | quote }}
    seal_key = "/secrets/seal.key"
    {{- .Values.server.extraSettings | nindent 4 }}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ $name }}
spec:
  replicas: {{ .Values.server.replicas }}
  selector:
    matchLabels: {{- include "portcullis.labels" $server | nindent 6 }}
  template:
    metadata:
      labels: {{- include "portcullis.labels" $server | nindent 8 }}
      annotations:
        checksum/settings: {{ toJson .Values.server | sha256sum }}
        prometheus.io/scrape: "true"
        prometheus.io/port: "8471"
    spec:
      {{- include "portcullis.pod" . | nindent 6 }}
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: {{- include "portcullis.labels" $server | nindent 14 }}
      containers:
        - name: server
          {{- include "portcullis.container" . | nindent 10 }}
          {{- include "portcullis.probes" 8471 | nindent 10 }}
          command: [portcullis-server, run, --dir, /etc/portcullis{{ if .Values.server.setUpDatabase }}, --set-up-database{{ end }}]
          env:
            - {name: PGSSLROOTCERT, value: /secrets/ca.pem}
            - name: PGPASSWORD
              valueFrom:
                secretKeyRef: {name: {{ .Values.server.secret | quote }}, key: password}
          ports:
            - {name: grpc, containerPort: 8470}
            - {name: metrics, containerPort: 8471}
          resources: {{- toYaml .Values.server.resources | nindent 12 }}
          volumeMounts:
            - {name: settings, mountPath: /etc/portcullis, readOnly: true}
            - {name: secrets, mountPath: /secrets, readOnly: true}
            - {name: tmp, mountPath: /tmp}
      volumes:
        - name: settings
          configMap: {name: {{ $name }}}
        - name: secrets
          secret: {secretName: {{ .Values.server.secret | quote }}, defaultMode: 288}
        - name: tmp
          emptyDir: {}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: {{ $name }}
spec:
  maxUnavailable: 1
  selector:
    matchLabels: {{- include "portcullis.labels" $server | nindent 6 }}
---
{{ include "portcullis.service" $server }}
