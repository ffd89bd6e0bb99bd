# docker compose -f docker/compose.yaml up --build
name: salience

x-salience: &salience
  build:
    context: ..
    dockerfile: docker/Dockerfile
  init: true
  restart: unless-stopped
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  environment:
    # Containers do not share loopback, and these two must reach each other. Every request needs a
    # token that only the data volume holds.
    SALIENCE_SERVER__BIND: 0.0.0.0
    SALIENCE_TIMEZONE: ${SALIENCE_TIMEZONE:-UTC}
  volumes:
    - data:/data
    - models:/models

services:
  kafka:
    image: apache/kafka:4.4.0
    restart: unless-stopped
    ports:
      - "${PUBLISH_ON:-127.0.0.1}:9092:9092"
    environment:
      KAFKA_NODE_ID: 1
      KAFKA_PROCESS_ROLES: broker,controller
      KAFKA_CONTROLLER_QUORUM_VOTERS: 1@kafka:9093
      KAFKA_CONTROLLER_LISTENER_NAMES: CONTROLLER
      KAFKA_LISTENERS: INSIDE://:19092,OUTSIDE://:9092,CONTROLLER://:9093
      KAFKA_ADVERTISED_LISTENERS: INSIDE://kafka:19092,OUTSIDE://${PUBLISH_ON:-127.0.0.1}:9092
      KAFKA_LISTENER_SECURITY_PROTOCOL_MAP: INSIDE:PLAINTEXT,OUTSIDE:PLAINTEXT,CONTROLLER:PLAINTEXT
      KAFKA_INTER_BROKER_LISTENER_NAME: INSIDE
      KAFKA_LOG_DIRS: /var/lib/kafka/data
      KAFKA_OFFSETS_TOPIC_REPLICATION_FACTOR: 1
      KAFKA_TRANSACTION_STATE_LOG_REPLICATION_FACTOR: 1
      KAFKA_TRANSACTION_STATE_LOG_MIN_ISR: 1
      KAFKA_GROUP_INITIAL_REBALANCE_DELAY_MS: 0
    volumes:
      - kafka:/var/lib/kafka/data
    healthcheck:
      test: [CMD, /opt/kafka/bin/kafka-topics.sh, --bootstrap-server, "kafka:19092", --list]
      interval: 30s
      timeout: 20s
      start_period: 60s

  worker:
    <<: *salience
    command: [salience, run, --kafka, "kafka:19092"]
    depends_on:
      kafka:
        condition: service_healthy
    ports:
      - "${PUBLISH_ON:-127.0.0.1}:7411:7411"
    stop_grace_period: 60s
    healthcheck:
      test: [CMD, python, healthy.py]
      interval: 15s
      timeout: 10s
      # The first start downloads the embedding model.
      start_period: 5m

  nightly:
    <<: *salience
    command: [sh, nightly.sh, "${SLEEP_AT:-03:30}"]
    depends_on:
      worker:
        condition: service_healthy
    healthcheck:
      test: [CMD-SHELL, 'test -e "$${TMPDIR:-/tmp}/slept"']
      interval: 1m
      timeout: 5s
      start_period: 30m

volumes:
  kafka:
  data:
  models:
