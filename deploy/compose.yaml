# Every role in a container of its own, with single-node servers to try them on. For production, point the variables at
# your own Kafka, Temporal and PostgreSQL.
#   export FAULTLINE_TOKEN=$(openssl rand -hex 24) POSTGRES_PASSWORD=$(openssl rand -hex 24)
#   docker compose -f deploy/compose.yaml up --build --scale summarizer=2
name: faultline

x-faultline: &faultline
  build: { context: .., dockerfile: deploy/Dockerfile }
  restart: unless-stopped
  stop_grace_period: 30s
  environment:
    FAULTLINE_TOKEN: ${FAULTLINE_TOKEN:?set it to a secret of 16 characters or more}
    FAULTLINE__KAFKA__BROKERS: kafka:9092
    FAULTLINE__TEMPORAL__ADDRESS: temporal:7233
    FAULTLINE__STORE__LOCATION: postgres://faultline@postgres/faultline
    FAULTLINE__CONSOLE__URL: http://localhost:8080
    PGPASSWORD: ${POSTGRES_PASSWORD:?set it to a secret}
  depends_on:
    kafka: { condition: service_healthy }
    temporal: { condition: service_healthy }
    postgres: { condition: service_healthy }

services:
  summarizer:
    <<: *faultline
    command: run --host 0.0.0.0 --roles summarizer
  sentinel:
    <<: *faultline
    command: run --host 0.0.0.0 --roles sentinel
  worker:
    <<: *faultline
    command: run --host 0.0.0.0 --roles worker
  enricher:
    <<: *faultline
    command: run --host 0.0.0.0 --roles enricher
  console:
    <<: *faultline
    command: run --host 0.0.0.0 --roles console
    ports: ["127.0.0.1:8080:4318"]

  collector:
    image: otel/opentelemetry-collector-contrib:0.165.0
    restart: unless-stopped
    volumes: ["./collector.yaml:/etc/otelcol-contrib/config.yaml:ro"]
    ports: ["127.0.0.1:4317:4317", "127.0.0.1:4318:4318"]
    # Faultline creates the topics.
    depends_on:
      summarizer: { condition: service_healthy }

  kafka:
    image: apache/kafka:4.1.1
    restart: unless-stopped
    environment:
      KAFKA_NODE_ID: 1
      KAFKA_PROCESS_ROLES: broker,controller
      KAFKA_LISTENERS: PLAINTEXT://:9092,CONTROLLER://localhost:9093
      KAFKA_ADVERTISED_LISTENERS: PLAINTEXT://kafka:9092
      KAFKA_CONTROLLER_LISTENER_NAMES: CONTROLLER
      KAFKA_CONTROLLER_QUORUM_VOTERS: 1@localhost:9093
      KAFKA_OFFSETS_TOPIC_REPLICATION_FACTOR: 1
      KAFKA_LOG_DIRS: /var/lib/kafka/data
    volumes: ["kafka:/var/lib/kafka/data"]
    healthcheck:
      test: /opt/kafka/bin/kafka-topics.sh --bootstrap-server kafka:9092 --list
      start_period: 60s

  temporal:
    image: temporalio/temporal
    restart: unless-stopped
    command: server start-dev --headless --ip 0.0.0.0 --db-filename /home/temporal/temporal.db
    volumes: ["temporal:/home/temporal"]
    healthcheck:
      test: temporal operator namespace describe --namespace default
      start_period: 30s

  postgres:
    image: postgres:15
    restart: unless-stopped
    environment:
      POSTGRES_USER: faultline
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD}
    volumes: ["postgres:/var/lib/postgresql/data"]
    healthcheck:
      test: pg_isready --host 127.0.0.1 --username faultline
      start_period: 30s

volumes:
  kafka:
  temporal:
  postgres:
