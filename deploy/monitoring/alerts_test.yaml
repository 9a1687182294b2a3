rule_files: [alerts.yaml]
tests:
  - interval: 1m
    input_series:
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
