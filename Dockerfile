FROM --platform=$BUILDPLATFORM golang:1.26 AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
ARG TARGETOS TARGETARCH
ARG VERSION=dev
RUN CGO_ENABLED=0 GOOS=$TARGETOS GOARCH=$TARGETARCH \
    go build -trimpath -ldflags "-s -w -X main.version=$VERSION" -o /holdfast ./cmd/holdfast \
 && mkdir /data

# "docker build --target slim" has the root certificates, and no browser or shell.
FROM gcr.io/distroless/static-debian12:nonroot AS slim
COPY --from=build /holdfast /usr/local/bin/holdfast
COPY --from=build --chown=65532:65532 /data /data
USER 65532:65532
WORKDIR /data
ENTRYPOINT ["/usr/local/bin/holdfast"]

FROM debian:bookworm-slim
RUN apt-get update \
 && apt-get install -y --no-install-recommends ca-certificates chromium-headless-shell chromium-sandbox fonts-liberation tini \
 && rm -rf /var/lib/apt/lists/*
COPY --from=build /holdfast /usr/local/bin/holdfast
COPY --from=build --chown=65532:65532 /data /data
USER 65532:65532
WORKDIR /data
# A browser that crashes leaves orphans, which tini reaps.
ENTRYPOINT ["/usr/bin/tini", "--", "/usr/local/bin/holdfast"]
