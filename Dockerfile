# Toolkeep's image. See docs/containers.md.
ARG NODE_IMAGE=node:24-trixie-slim

FROM ${NODE_IMAGE} AS build
WORKDIR /src
COPY package.json package-lock.json ./
RUN npm ci --ignore-scripts --no-audit --no-fund
COPY . .
# The image gets what the package holds, with its dependencies at the versions in the lock file.
RUN npm pack \
 && mkdir /opt/toolkeep \
 && tar -xzf toolkeep-*.tgz -C /opt/toolkeep --strip-components=1 --no-same-owner \
 && cp package-lock.json /opt/toolkeep/
WORKDIR /opt/toolkeep
RUN npm ci --omit=dev --ignore-scripts --no-audit --no-fund \
 && chmod +x dist/cli/main.js

FROM ${NODE_IMAGE}
# tini reaps what stdio servers leave behind, and passes signals on. The code tools need git, Python and bubblewrap.
RUN apt-get update \
 && apt-get install -y --no-install-recommends bubblewrap ca-certificates git python3 tini \
 && rm -rf /var/lib/apt/lists/*
RUN groupadd --gid 10001 toolkeep \
 && useradd --uid 10001 --gid 10001 --home-dir /var/lib/toolkeep --no-create-home --shell /usr/sbin/nologin toolkeep \
 && install -d -o 10001 -g 10001 -m 0700 /var/lib/toolkeep \
 && ln -s /opt/toolkeep/dist/cli/main.js /usr/local/bin/toolkeep
COPY --from=build /opt/toolkeep /opt/toolkeep

ENV NODE_ENV=production HOME=/var/lib/toolkeep
# Mount the folder that holds toolkeep.yaml here.
WORKDIR /etc/toolkeep
USER 10001:10001
EXPOSE 7337
HEALTHCHECK --interval=10s --timeout=5s --start-period=60s \
  CMD ["node", "-e", "fetch('http://127.0.0.1:7337/readyz').then((answer) => process.exit(answer.ok ? 0 : 1))"]
ENTRYPOINT ["tini", "--", "toolkeep"]
CMD ["serve", "--host", "0.0.0.0", "--port", "7337"]
