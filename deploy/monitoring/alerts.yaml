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
