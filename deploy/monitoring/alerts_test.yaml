rule_files: [alerts.yaml]
tests:
  - interval: 1m
    input_series:
      - &server {series: portcullis_ca_expiry_timestamp_seconds, values: 630000000x2000}
      - series: portcullis_healthy{instance="a"}
        values: 1 1 0x5
      - series: portcullis_versions_not_backed_up{instance="a"}
        values: 1x60 0x5 1x130
    promql_expr_test:
      - expr: count(ALERTS{alertstate="firing"})
        eval_time: 1m
        exp_samples: []
      - expr: count by (alertname) (ALERTS{alertstate="firing"})
        eval_time: 4m
        exp_samples: [{labels: '{alertname="PortcullisUnhealthy"}', value: 1}]
      - expr: count(ALERTS{alertstate="firing"})
        eval_time: 150m
        exp_samples: []
      - expr: count by (alertname) (ALERTS{alertstate="firing"})
        eval_time: 190m
        exp_samples: [{labels: '{alertname="PortcullisVersionsNotBackedUp"}', value: 1}]

  - interval: 1m
    input_series:
      - {series: portcullis_ca_expiry_timestamp_seconds, values: 630000000x10 stale}
    promql_expr_test:
      - {expr: 'count(ALERTS{alertstate="firing"})', eval_time: 10m, exp_samples: []}
      - expr: count by (alertname) (ALERTS{alertstate="firing"})
        eval_time: 15m
        exp_samples: [{labels: '{alertname="PortcullisNoServer"}', value: 1}]

  - interval: 1m
    input_series:
      - *server
      - {series: portcullis_replicas_absent, values: 0 0 1x20}
    promql_expr_test:
      - {expr: 'count(ALERTS{alertstate="firing"})', eval_time: 5m, exp_samples: []}
      - expr: count by (alertname) (ALERTS{alertstate="firing"})
        eval_time: 10m
        exp_samples: [{labels: '{alertname="PortcullisReplicaAbsent"}', value: 1}]

  - interval: 1m
    input_series:
      - *server
      - {series: portcullis_proxies_absent, values: 0 0 1x20}
    promql_expr_test:
      - {expr: 'count(ALERTS{alertstate="firing"})', eval_time: 5m, exp_samples: []}
      - expr: count by (alertname) (ALERTS{alertstate="firing"})
        eval_time: 10m
        exp_samples: [{labels: '{alertname="PortcullisProxyAbsent"}', value: 1}]

  - interval: 1m
    input_series:
      - *server
      - {series: portcullis_clock_jumped, values: 0 0 1x20}
    promql_expr_test:
      - {expr: 'count(ALERTS{alertstate="firing"})', eval_time: 1m, exp_samples: []}
      - expr: count by (alertname) (ALERTS{alertstate="firing"})
        eval_time: 3m
        exp_samples: [{labels: '{alertname="PortcullisClockJumped"}', value: 1}]

  - interval: 1m
    input_series:
      - *server
      - {series: portcullis_principals_held, values: 0 0 7x20}
    promql_expr_test:
      - {expr: 'count(ALERTS{alertstate="firing"})', eval_time: 1m, exp_samples: []}
      - expr: count by (alertname) (ALERTS{alertstate="firing"})
        eval_time: 3m
        exp_samples: [{labels: '{alertname="PortcullisPrincipalsHeld"}', value: 1}]

  - interval: 1m
    input_series:
      - {series: portcullis_ca_expiry_timestamp_seconds, values: 31539600x200}
    promql_expr_test:
      - {expr: 'count(ALERTS{alertstate="firing"})', eval_time: 90m, exp_samples: []}
      - expr: count by (alertname) (ALERTS{alertstate="firing"})
        eval_time: 130m
        exp_samples: [{labels: '{alertname="PortcullisCaExpiring"}', value: 1}]

  - interval: 1m
    input_series:
      - *server
      - {series: portcullis_last_backup_timestamp_seconds, values: 60x2000}
    promql_expr_test:
      - {expr: 'count(ALERTS{alertstate="firing"})', eval_time: 25h, exp_samples: []}
      - expr: count by (alertname) (ALERTS{alertstate="firing"})
        eval_time: 27h
        exp_samples: [{labels: '{alertname="PortcullisBackupsStopped"}', value: 1}]
