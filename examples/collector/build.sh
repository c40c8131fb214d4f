#!/bin/sh
# Builds main.go once, outside the checkout, and prints the program's path. It needs Go, and takes many minutes.
set -eu
version=v0.165.0
# The same release, as its stable modules number it.
stable=v1.71.0
servicegraph=v0.164.1
source=$(cd "$(dirname "$0")" && pwd)/main.go
folder=${FAULTLINE_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/faultline}/collector-$version-$(cksum <"$source" | cut -d' ' -f1)

if [ ! -x "$folder/otelcol" ]; then
  echo "Building the OpenTelemetry Collector $version in $folder" >&2
  mkdir -p "$folder"
  cd "$folder"
  cp "$source" .
  {
    printf 'module collector\ngo 1.26\n'
    for module in connector/spanmetricsconnector exporter/kafkaexporter receiver/kafkareceiver; do
      echo "require github.com/open-telemetry/opentelemetry-collector-contrib/$module $version"
    done
    echo "require github.com/open-telemetry/opentelemetry-collector-contrib/connector/servicegraphconnector $servicegraph"
    for module in otelcol exporter/nopexporter processor/batchprocessor receiver/otlpreceiver; do
      echo "require go.opentelemetry.io/collector/$module $version"
    done
    for module in envprovider fileprovider; do
      echo "require go.opentelemetry.io/collector/confmap/provider/$module $stable"
    done
  } >go.mod
  CGO_ENABLED=0 nice -n 19 go build -mod=mod -p 1 -ldflags='-s -w' -o otelcol.new . >&2
  mv otelcol.new otelcol
fi
echo "$folder/otelcol"
