# This file has been linted, but no image has been built from it: see docs/operate/deploy.md.
FROM golang:1.26-bookworm AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
RUN CGO_ENABLED=1 go build -trimpath -ldflags='-s -w' -o /out/interlock ./cmd/interlock && mkdir /out/state

FROM gcr.io/distroless/base-debian12:nonroot
COPY --from=build /out/interlock /usr/local/bin/interlock
COPY --from=build --chown=65532:65532 /out/state /var/lib/interlock
ENV INTERLOCK_STATE=/var/lib/interlock
USER 65532:65532
ENTRYPOINT ["/usr/local/bin/interlock"]
CMD ["--help"]
