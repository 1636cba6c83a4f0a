# Three Talus nodes on one host. container.md says how to load the image and make the secrets.
name: talus-cluster

x-environment: &environment
  TALUS_ROOT_ACCESS_KEY_FILE: /run/secrets/root-access-key
  TALUS_ROOT_SECRET_KEY_FILE: /run/secrets/root-secret-key
  TALUS_CLUSTER_SECRET_FILE: /run/secrets/cluster-secret
  TALUS_BUCKETS: data
  TALUS_ADMIN_LISTEN: 0.0.0.0:9001
  TALUS_PEER_LISTEN: 0.0.0.0:9002
  TALUS_JOIN: talus-0:9002,talus-1:9002,talus-2:9002
  TALUS_FOUNDER: talus-0:9002

# No node depends on another, since none is healthy before a majority runs.
x-node: &node
  image: localhost/talus:latest
  pull_policy: never
  restart: unless-stopped
  # Running requests get 30 s on each listener.
  stop_grace_period: 3m
  read_only: true
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  secrets: [root-access-key, root-secret-key, cluster-secret]
  healthcheck:
    test: [CMD, /usr/bin/talus, health]
    interval: 10s
    timeout: 5s
    start_period: 5m

# A published port bypasses most firewalls, so all stay on the host's loopback.
services:
  talus-0:
    <<: *node
    environment:
      <<: *environment
      TALUS_PEER_ADVERTISE: talus-0:9002
    ports: ["127.0.0.1:9000:9000", "127.0.0.1:9001:9001"]
    volumes: ["data-0:/data", "state-0:/state"]
  talus-1:
    <<: *node
    environment:
      <<: *environment
      TALUS_PEER_ADVERTISE: talus-1:9002
    ports: ["127.0.0.1:9010:9000", "127.0.0.1:9011:9001"]
    volumes: ["data-1:/data", "state-1:/state"]
  talus-2:
    <<: *node
    environment:
      <<: *environment
      TALUS_PEER_ADVERTISE: talus-2:9002
    ports: ["127.0.0.1:9020:9000", "127.0.0.1:9021:9001"]
    volumes: ["data-2:/data", "state-2:/state"]

# 'docker compose down --volumes' deletes the store.
volumes:
  data-0:
  data-1:
  data-2:
  state-0:
  state-1:
  state-2:

secrets:
  root-access-key: {file: secrets/root-access-key}
  root-secret-key: {file: secrets/root-secret-key}
  cluster-secret: {file: secrets/cluster-secret}
