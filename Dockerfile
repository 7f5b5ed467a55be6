# docker build -t hourgate:local .
FROM --platform=$BUILDPLATFORM golang:1.26 AS build
WORKDIR /src
ARG GOPROXY
COPY go.mod go.sum ./
COPY cmd cmd
COPY causal causal
COPY internal internal
ARG TARGETARCH
ARG VERSION
ARG COMMIT
RUN --mount=type=cache,target=/go/pkg/mod --mount=type=cache,target=/root/.cache/go-build \
    CGO_ENABLED=0 GOARCH=$TARGETARCH go build -trimpath -o /out/usr/bin/hourgate -ldflags "-s -w \
    -X github.com/hourgate/hourgate/internal/cli.version=$VERSION \
    -X github.com/hourgate/hourgate/internal/cli.commit=$COMMIT" ./cmd/hourgate
COPY LICENSE deploy/docker/hourgate.yaml ./
RUN install -D -m 644 hourgate.yaml /out/etc/hourgate/hourgate.yaml && \
    install -D -m 644 LICENSE /out/usr/share/doc/hourgate/LICENSE && \
    install -D -m 644 /etc/ssl/certs/ca-certificates.crt /out/etc/ssl/certs/ca-certificates.crt && \
    install -d -m 700 -o 65532 -g 65532 /out/var/lib/hourgate && \
    install -d -m 1777 /out/tmp

FROM scratch
COPY --from=build /out/ /
ENV PATH=/usr/bin
USER 65532:65532
# Every command finds hourgate.yaml here, as in `docker exec NAME hourgate requests`.
WORKDIR /etc/hourgate
VOLUME /var/lib/hourgate
EXPOSE 8484 8485
HEALTHCHECK --interval=10s --timeout=5s --start-period=30s CMD ["hourgate", "health"]
# Hourgate is process 1, so it gets SIGTERM and SIGHUP itself.
ENTRYPOINT ["hourgate"]
CMD ["serve"]
