{{/* Each takes a list: the root, and then "server" or "proxy". */}}
{{- define "portcullis.name" -}}
{{ (first .).Release.Name | trunc 45 | trimSuffix "-" }}-{{ last . }}
{{- end }}

{{- define "portcullis.labels" -}}
app.kubernetes.io/name: portcullis
app.kubernetes.io/instance: {{ (first .).Release.Name | quote }}
app.kubernetes.io/component: {{ last . }}
{{- end }}

{{- define "portcullis.service" -}}
apiVersion: v1
kind: Service
metadata:
  name: {{ include "portcullis.name" . }}
spec:
  type: {{ (get (first .).Values (last .)).serviceType }}
  selector: {{- include "portcullis.labels" . | nindent 4 }}
  ports:
    - {name: grpc, port: {{ eq (last .) "server" | ternary 8470 8472 }}, targetPort: grpc}
{{- end }}

{{- define "portcullis.pod" -}}
automountServiceAccountToken: false
securityContext:
  runAsNonRoot: true
  runAsUser: 10001
  runAsGroup: 10001
  fsGroup: 10001
  fsGroupChangePolicy: OnRootMismatch
  seccompProfile: {type: RuntimeDefault}
{{- end }}

{{- define "portcullis.container" -}}
image: {{ .Values.image | quote }}
securityContext:
  allowPrivilegeEscalation: false
  readOnlyRootFilesystem: true
  capabilities: {drop: [ALL]}
{{- end }}

{{/* Takes the metrics port. Kubernetes' gRPC probes have no TLS, so readiness reads the health metric. */}}
{{- define "portcullis.probes" -}}
startupProbe:
  httpGet: {path: /metrics, port: {{ . }}}
  periodSeconds: 2
  failureThreshold: 300
livenessProbe:
  httpGet: {path: /metrics, port: {{ . }}}
  timeoutSeconds: 5
readinessProbe:
  exec:
    command: [sh, -c, "curl -fs http://127.0.0.1:{{ . }}/metrics | grep -q '^portcullis_healthy 1'"]
  periodSeconds: 5
  timeoutSeconds: 5
{{- end }}
