# make build && docker build --tag rulith --file deploy/container/Dockerfile bin
# docs/fleets.md has the options that `docker run` needs for bwrap.
FROM debian:bookworm-slim

RUN apt-get update \
 && apt-get install --yes --no-install-recommends bubblewrap ca-certificates \
 && rm -rf /var/lib/apt/lists/*
RUN useradd --create-home --uid 10001 rulith

# With --system the program, the release and the trust are root's, out of the account's reach.
COPY rulith /tmp/rulith
RUN /tmp/rulith install --system --user rulith --no-service && rm /tmp/rulith

USER rulith
VOLUME /home/rulith

# status fails while the supervisor is down; doctor on a changed byte, a blocked role or a sandbox that does not hold.
# Docker defines only the exit codes 0 and 1.
HEALTHCHECK --interval=1m --start-period=30s CMD rulith status >/dev/null && rulith doctor || exit 1
ENTRYPOINT ["rulith", "start"]
