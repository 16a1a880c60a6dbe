services:
  gaborscope:
    build: .
    command: ["serve", "--host", "0.0.0.0", "--workers", "${GABORSCOPE_WORKERS:-1}"]
    # One variable sets both the published address and the one that the service is told of,
    # so that it can refuse to be open to the network without a token.
    ports:
      - "${GABORSCOPE_PUBLISHED_ON:-127.0.0.1}:${GABORSCOPE_PORT:-8000}:8000"
    # Before Docker Engine 28, machines on the same switch can reach a port that is published on
    # 127.0.0.1. Naming the interface needs Engine 28.1, so Compose refuses to start on an older one.
    networks:
      default:
        interface_name: eth0
    environment:
      GABORSCOPE_PUBLISHED_ON: ${GABORSCOPE_PUBLISHED_ON:-127.0.0.1}
      GABORSCOPE_TOKEN: ${GABORSCOPE_TOKEN:-}
      GABORSCOPE_LOG: ${GABORSCOPE_LOG:-}
      GABORSCOPE_MAX_LOG_BYTES: ${GABORSCOPE_MAX_LOG_BYTES:-}
      GABORSCOPE_MAX_REQUESTS: ${GABORSCOPE_MAX_REQUESTS:-}
      GABORSCOPE_UPLOAD_SECONDS: ${GABORSCOPE_UPLOAD_SECONDS:-}
      GABORSCOPE_MAX_BODY_BYTES: ${GABORSCOPE_MAX_BODY_BYTES:-}
      GABORSCOPE_MAX_DECODING_BYTES: ${GABORSCOPE_MAX_DECODING_BYTES:-}
      GABORSCOPE_MAX_PIXELS: ${GABORSCOPE_MAX_PIXELS:-}
      GABORSCOPE_MAX_BATCH: ${GABORSCOPE_MAX_BATCH:-}
      GABORSCOPE_WATCH: ${GABORSCOPE_WATCH:+/shots}
    volumes:
      - home:/data
      # The folder to watch, as in GABORSCOPE_WATCH=/mnt/camera. An empty volume stands in for none.
      - ${GABORSCOPE_WATCH:-no-shots}:/shots:ro
    read_only: true
    tmpfs:
      - /tmp
    cap_drop: [ALL]
    security_opt: ["no-new-privileges:true"]
    init: true
    restart: unless-stopped
    stop_grace_period: 45s
    logging:
      driver: local # rotates, so months of messages cannot fill the disk

volumes:
  home:
  no-shots:
