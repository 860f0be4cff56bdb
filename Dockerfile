FROM golang:1.26 AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
ARG VERSION=dev
RUN CGO_ENABLED=0 go build -trimpath -buildvcs=false -tags disable_grpc_modules \
    -ldflags "-s -w -X main.version=$VERSION" -o /stateguard ./cmd/stateguard

# Not an empty image: some provider plugins need a C library or a shell.
FROM debian:stable-slim
COPY --from=build /etc/ssl/certs/ca-certificates.crt /etc/ssl/certs/
COPY --from=build /stateguard /usr/local/bin/
RUN useradd --uid 65532 --create-home stateguard
USER 65532
WORKDIR /home/stateguard
ENTRYPOINT ["stateguard"]
