global:
  scrape_interval: 15s
rule_files: [../monitoring/alerts.yaml]
scrape_configs:
  - job_name: portcullis-server
    static_configs: [{targets: ["replica-1:8471", "replica-2:8471"]}]
  - job_name: portcullis-proxy
    static_configs: [{targets: ["proxy:8473"]}]
