#!/usr/bin/env bash
# Installs the pinned real tools that the end-to-end tests drive, once, into a cache.
#
#   e2e/install.sh           install everything that is missing or outdated
#   e2e/install.sh NAME...   only these: conda node pulumi bridge gcs kubernetes release terragrunt
#   e2e/install.sh --bin     print the folder that holds the executables
#
# Needs go, npm and micromamba. STATEGUARD_E2E_CACHE moves the cache.
set -euo pipefail

tools=$(cd "$(dirname "$0")/tools" && pwd)
cache=${STATEGUARD_E2E_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/stateguard-e2e}
bin=$cache/bin

if [[ ${1:-} == --bin ]]; then
	echo "$bin"
	exit
fi

need() {
	command -v "$1" >/dev/null || {
		echo "e2e/install.sh: $1 is not on PATH; install it and run this again" >&2
		exit 1
	}
}

module_version() { go list -m -f '{{.Version}}' "$1"; }

install_conda() {
	need micromamba
	rm -rf "$cache/conda"
	micromamba create --quiet --yes --prefix "$cache/conda" --override-channels --channel conda-forge --file packages.txt
	for name in terraform tofu moto_server minio kube-apiserver kubectl etcd golangci-lint actionlint; do
		ln -sf "$cache/conda/bin/$name" "$bin/$name"
	done
	ln -sf "$(find "$cache/conda" -type f -name 'terraform-provider-aws*' -size +10M | head -n 1)" "$bin/terraform-provider-aws"
}

install_node() {
	need npm
	rm -rf "$cache/node"
	mkdir -p "$cache/node"
	cp package.json "$cache/node"
	(cd "$cache/node" && npm install --no-audit --no-fund --loglevel=error)
	for name in azurite-blob cdktf; do
		ln -sf "$cache/node/node_modules/.bin/$name" "$bin/$name"
	done
}

install_pulumi() {
	local version
	version=$(module_version github.com/pulumi/pulumi/pkg/v3)
	go build -o "$bin/pulumi" -ldflags "-s -w -X github.com/pulumi/pulumi/sdk/v3/go/common/version.Version=$version" \
		github.com/pulumi/pulumi/pkg/v3/cmd/pulumi
}

install_bridge() {
	go build -o "$bin/pulumi-resource-terraform-provider" -ldflags '-s -w' github.com/pulumi/pulumi-terraform-bridge/v3/dynamic
	go build -o "$bin/pulumi-language-yaml" -ldflags '-s -w' github.com/pulumi/pulumi-yaml/cmd/pulumi-language-yaml
}

install_gcs() {
	go build -o "$bin/fake-gcs-server" -ldflags '-s -w' github.com/fsouza/fake-gcs-server
}

install_kubernetes() {
	local module=github.com/pulumi/pulumi-kubernetes/provider/v4
	# Optimising its generated code would take most of the install time.
	go build -o "$bin/pulumi-resource-kubernetes" -gcflags 'all=-N -l -dwarf=false' \
		-ldflags "-s -w -X $module/pkg/version.Version=v4.25.0" .
	install -m 644 "$(go list -m -f '{{.Dir}}' $module)/cmd/pulumi-resource-kubernetes/schema.json" \
		"$bin/pulumi-resource-kubernetes.schema.json"
}

install_release() {
	need micromamba
	rm -rf "$cache/release"
	micromamba create --quiet --yes --prefix "$cache/release" --override-channels --channel conda-forge --file packages.txt
	for tool in goreleaser prometheus shellcheck; do
		ln -sf "$cache/release/bin/$tool" "$bin/$tool"
	done
}

# Its package would bring a second Terraform.
install_terragrunt() {
	need micromamba
	rm -rf "$cache/terragrunt"
	micromamba create --quiet --yes --no-deps --prefix "$cache/terragrunt" --override-channels --channel conda-forge --file packages.txt
	ln -sf "$cache/terragrunt/bin/terragrunt" "$bin/terragrunt"
}

need go
mkdir -p "$bin" "$cache/stamps"
(($#)) || set -- conda node pulumi bridge gcs kubernetes release terragrunt
for group; do
	stamp=$( (declare -f "install_$group" && cat "$tools/$group"/*) | cksum)
	if [[ $(cat "$cache/stamps/$group" 2>/dev/null) != "$stamp" ]]; then
		echo "installing $group"
		(cd "$tools/$group" && "install_$group")
		echo "$stamp" >"$cache/stamps/$group"
	fi
done
