groups:
  - name: portcullis
    rules:
      - alert: PortcullisDown
        expr: up{job=~"portcullis.*"} == 0
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: '{{ $labels.instance }} cannot be scraped.'
      - alert: PortcullisUnhealthy
        expr: portcullis_healthy == 0
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: '{{ $labels.instance }} cannot use what it depends on. Its log says why.'
      - alert: PortcullisNoServer
        expr: absent(portcullis_ca_expiry_timestamp_seconds)
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: 'No server reports, so no other alert about it can fire.'
      - alert: PortcullisReplicaAbsent
        expr: max(portcullis_replicas_absent) > 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: 'A replica is not running. `portcullis status` names it.'
      - alert: PortcullisProxyAbsent
        expr: max(portcullis_proxies_absent) > 0
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: 'An enrolled proxy is not running. `portcullis status` names it.'
      - alert: PortcullisClockJumped
        expr: portcullis_clock_jumped == 1
        for: 0m
        labels: {severity: critical}
        annotations:
          summary: 'The clock of {{ $labels.instance }} has jumped, so it neither signs nor gives certificates.'
      - alert: PortcullisPrincipalsHeld
        expr: max(portcullis_principals_held) > 0
        for: 0m
        labels: {severity: critical}
        annotations:
          summary: 'The database was restored or rolled back, and principals wait for an admin.'
      - alert: PortcullisCaExpiring
        expr: min(portcullis_ca_expiry_timestamp_seconds) - time() < 365 * 86400
        for: 1h
        labels: {severity: warning}
        annotations:
          summary: 'The CA ends within a year, and nobody can connect after that.'
      - alert: PortcullisBackupsStopped
        expr: time() - max(portcullis_last_backup_timestamp_seconds) > 25 * 3600
        for: 1h
        labels: {severity: warning}
        annotations:
          summary: 'There has been no backup for over a day.'
      - alert: PortcullisVersionsNotBackedUp
        expr: max(portcullis_versions_not_backed_up) > 0
        for: 2h
        labels: {severity: warning}
        annotations:
          summary: 'No backup holds some versions. If the database is lost, so is all that was encrypted to them.'
      - alert: PortcullisInternalErrors
        expr: sum by (instance) (increase(portcullis_calls_total{code=~"INTERNAL|DATA_LOSS"}[10m])) > 0
        for: 0m
        labels: {severity: critical}
        annotations:
          summary: '{{ $labels.instance }} has found a fault in itself or in its database.'
      - alert: PortcullisOverloaded
        expr: sum by (instance) (rate(portcullis_calls_total{code="RESOURCE_EXHAUSTED"}[5m])) > 1
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: '{{ $labels.instance }} is refusing calls for load or for rate limits.'
      - alert: PortcullisManyRefusals
        expr: sum(rate(portcullis_calls_total{code=~"PERMISSION_DENIED|UNAUTHENTICATED"}[5m])) > 1
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: 'Many calls are being refused. See the audit log.'
      - alert: PortcullisSlowAudit
        expr: histogram_quantile(0.99, sum by (instance, le) (rate(portcullis_audit_commit_seconds_bucket[5m]))) > 0.5
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: 'Audit commits on {{ $labels.instance }} are slow, and every key and signature waits for one.'
