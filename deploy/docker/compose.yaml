# Untried: this file has not been run. docs/install.md says how to make ./secrets.
x-node: &node
  build:
    context: ../..
    dockerfile: deploy/docker/Dockerfile
  restart: unless-stopped
  environment:
    TIDEMARK_SERVE_PEERS: n1=n1:2115,n2=n2:2115,n3=n3:2115
    TIDEMARK_SERVE_LISTEN: 0.0.0.0:2113
    TIDEMARK_SERVE_HTTP: 0.0.0.0:2114
    TIDEMARK_SERVE_TLS: /secrets
    TIDEMARK_SERVE_ADMIN_PASSWORD_FILE: /secrets/admin.password

services:
  n1:
    <<: *node
    command: serve --node n1 --advertise 127.0.0.1:2131
    ports: ["127.0.0.1:2131:2113", "127.0.0.1:2151:2114"]
    volumes: ["n1:/var/lib/tidemark", "./secrets:/secrets:ro"]
  n2:
    <<: *node
    command: serve --node n2 --advertise 127.0.0.1:2132
    ports: ["127.0.0.1:2132:2113", "127.0.0.1:2152:2114"]
    volumes: ["n2:/var/lib/tidemark", "./secrets:/secrets:ro"]
  n3:
    <<: *node
    command: serve --node n3 --advertise 127.0.0.1:2133
    ports: ["127.0.0.1:2133:2113", "127.0.0.1:2153:2114"]
    volumes: ["n3:/var/lib/tidemark", "./secrets:/secrets:ro"]

volumes:
  n1:
  n2:
  n3:
