# From the repository's root: docker build -f deploy/Dockerfile -t faultline .
# Temporal's native core needs glibc, so Alpine will not do.
FROM node:20-bookworm-slim AS build
WORKDIR /app
COPY package.json package-lock.json ./
RUN npm ci --ignore-scripts
COPY . .
RUN npm run build && npm prune --omit=dev --ignore-scripts

FROM node:20-bookworm-slim
# The worker's native core reads the system's authorities, and this image has none.
RUN apt-get update && apt-get install -y --no-install-recommends ca-certificates && rm -rf /var/lib/apt/lists/*
WORKDIR /app
COPY --from=build /app/package.json ./
COPY --from=build /app/node_modules node_modules
COPY --from=build /app/dist dist
COPY --from=build /app/schemas/avro schemas/avro
COPY --from=build /app/console/assets console/assets
COPY --from=build /app/catalogue catalogue
COPY --from=build /app/sops sops
COPY --from=build /app/examples/sample examples/sample
RUN ln -s /app/dist/cli/main.js /usr/local/bin/faultline && install -d -o node /var/lib/faultline
ENV NODE_ENV=production FAULTLINE_HOME=/var/lib/faultline
USER node
EXPOSE 4317 4318
HEALTHCHECK --start-period=60s CMD ["node", "-e", "fetch('http://127.0.0.1:4318/readyz').then((r) => process.exit(r.ok ? 0 : 1))"]
ENTRYPOINT ["faultline"]
# It needs FAULTLINE_TOKEN, since other machines can reach it.
CMD ["run", "--host", "0.0.0.0"]
