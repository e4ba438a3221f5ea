#!/bin/sh
# Installs the programs that the tests and the linter need into .tools/bin: from conda-forge where micromamba is
# installed, and otherwise from their official releases, with curl, checked against the published SHA-256.
set -eu
cd "$(dirname "$0")/.."

dir=$PWD/.tools
kubernetes=1.34.3 talos=1.12.6 lint=2.12.2 helm=4.2.0 tofu=1.11.5 ansible_lint=26.3.0
# The test of upgrades starts from this one.
previous=1.33.4
rm -rf "$dir"

if command -v micromamba >/dev/null; then
	micromamba create --yes --prefix "$dir" --override-channels --channel conda-forge \
		"kubernetes-server=$kubernetes" "kubernetes-node=$kubernetes" "kubernetes-client=$kubernetes" \
		"talosctl=$talos" "kubernetes-helm=$helm" "opentofu=$tofu" "golangci-lint=$lint" >/dev/null
	micromamba create --yes --prefix "$dir/previous" --override-channels --channel conda-forge "kubernetes-server=$previous" >/dev/null
	# Apart, so that its Python does not stand before the machine's.
	micromamba create --yes --prefix "$dir/ansible" --override-channels --channel conda-forge "ansible-lint=$ansible_lint" >/dev/null
	exit
fi

os=$(go env GOOS) arch=$(go env GOARCH)
mkdir -p "$dir/bin"
sha256=sha256sum
command -v sha256sum >/dev/null || sha256="shasum -a 256"

# download NAME URL SHA256
download() {
	echo "Downloading $2"
	curl -fsSL -o "$dir/bin/$1" "$2"
	if [ "$($sha256 <"$dir/bin/$1" | cut -d ' ' -f 1)" != "$3" ]; then
		echo "$2 does not have the published checksum" >&2
		exit 1
	fi
	chmod +x "$dir/bin/$1"
}

# Kubernetes publishes its servers for Linux only. Elsewhere the tests that need them skip.
programs=kubectl
[ "$os" != linux ] || programs="$programs kube-apiserver kube-controller-manager kube-scheduler kubelet kube-proxy"
for program in $programs; do
	url=https://dl.k8s.io/release/v$kubernetes/bin/$os/$arch/$program
	download "$program" "$url" "$(curl -fsSL "$url.sha256")"
done

mkdir -p "$dir/previous/bin"
[ "$os" != linux ] || for program in kube-apiserver kube-controller-manager kube-scheduler; do
	url=https://dl.k8s.io/release/v$previous/bin/$os/$arch/$program
	download "../previous/bin/$program" "$url" "$(curl -fsSL "$url.sha256")"
done

if python3 -m venv "$dir/ansible"; then
	"$dir/ansible/bin/pip" install --quiet "ansible-lint==$ansible_lint"
else
	echo "Without Python's venv there is no ansible-lint, and the role's test will skip" >&2
fi

release=https://github.com/siderolabs/talos/releases/download/v$talos
download talosctl "$release/talosctl-$os-$arch" \
	"$(curl -fsSL "$release/sha256sum.txt" | awk -v name="talosctl-$os-$arch" '$2 == name { print $1 }')"

url=https://get.helm.sh/helm-v$helm-$os-$arch.tar.gz
download helm.tar.gz "$url" "$(curl -fsSL "$url.sha256sum" | cut -d ' ' -f 1)"
tar -xzf "$dir/bin/helm.tar.gz" -C "$dir/bin" --strip-components 1 "$os-$arch/helm"
rm "$dir/bin/helm.tar.gz"

release=https://github.com/opentofu/opentofu/releases/download/v$tofu
archive=tofu_${tofu}_${os}_$arch.tar.gz
download "$archive" "$release/$archive" "$(curl -fsSL "$release/tofu_${tofu}_SHA256SUMS" | awk -v name="$archive" '$2 == name { print $1 }')"
tar -xzf "$dir/bin/$archive" -C "$dir/bin" tofu
rm "$dir/bin/$archive"

GOBIN=$dir/bin go install "github.com/golangci/golangci-lint/v2/cmd/golangci-lint@v$lint"
