# Two replicas, PostgreSQL, NATS, a proxy and Prometheus on one machine. docs/operations.md has the steps.
x-portcullis: &portcullis
  image: portcullis
  pull_policy: never
  restart: unless-stopped
  read_only: true
  tmpfs: [/tmp]
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]

x-replica: &replica
  <<: *portcullis
  command: [portcullis-server, run, --dir, /etc/portcullis, --set-up-database]
  environment: {PGPASSWORD: "${POSTGRES_PASSWORD:?}"}
  volumes: ["./server.toml:/etc/portcullis/server.toml:ro"]
  secrets: [seal.key]
  ulimits: {memlock: 536870912}
  networks: [default, database]
  depends_on:
    postgres: {condition: service_healthy}
  healthcheck:
    test: curl -fs http://127.0.0.1:8471/metrics | grep -q '^portcullis_healthy 1'
    interval: 5s

services:
  replica-1:
    <<: *replica
    # For all three services. Builds run at once, and two that give the same tag collide.
    build: {context: ../.., dockerfile: deploy/Containerfile}
    ports: ["127.0.0.1:8470:8470"]
  replica-2:
    <<: *replica
    ports: ["127.0.0.1:8480:8470"]

  postgres:
    image: postgres:15
    restart: unless-stopped
    environment: {POSTGRES_USER: portcullis, POSTGRES_PASSWORD: "${POSTGRES_PASSWORD:?}"}
    volumes: ["postgres:/var/lib/postgresql/data"]
    networks: [database]
    healthcheck:
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, portcullis]
      interval: 2s

  nats:
    image: nats:2.10
    restart: unless-stopped
    command: [--jetstream, --store_dir, /data]
    volumes: ["nats:/data"]
    networks: [broker]

  proxy:
    <<: *portcullis
    command: >-
      portcullis-proxy run --profile /data --listen 0.0.0.0:8472 --metrics-listen 0.0.0.0:8473 --nats nats://nats:4222
    volumes: ["proxy:/data"]
    ports: ["127.0.0.1:8472:8472"]
    networks: [default, broker]
    depends_on:
      nats: {condition: service_started}
      replica-1: {condition: service_healthy}

  prometheus:
    image: prom/prometheus:v2.53.0
    restart: unless-stopped
    volumes:
      - ./prometheus.yaml:/etc/prometheus/prometheus.yml:ro
      - ../monitoring/alerts.yaml:/etc/monitoring/alerts.yaml:ro
    ports: ["127.0.0.1:9090:9090"]

networks:
  database: {internal: true}
  broker: {internal: true}

secrets:
  seal.key: {file: ./secrets/seal.key}

volumes:
  nats:
  postgres:
  proxy:
