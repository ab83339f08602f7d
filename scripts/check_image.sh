#!/usr/bin/env bash
# Build the Dockerfile with buildah on a base made by debootstrap, start the image and call it.
# It needs no Docker engine and no image registry. Run it as root on Debian.
set -euo pipefail
cd "$(dirname "$0")/.."

work=$(mktemp -d)
server=
trap '[ -z "$server" ] || kill -- "-$server" || true; wait; rm -rf "$work"' EXIT
buildah=(buildah --root "$work/storage" --runroot "$work/run" --storage-driver vfs)
export BUILDAH_ISOLATION=chroot

debootstrap --variant=minbase --include=python3-venv,ca-certificates bookworm "$work/base" >"$work/debootstrap.log"
rm -rf "$work"/base/var/cache/apt/archives/*.deb
# A site's package mirror may need the site's certificates.
cp /etc/ssl/certs/ca-certificates.crt "$work/base/etc/ssl/certs/"
base=$("${buildah[@]}" from scratch)
"${buildah[@]}" add --quiet "$base" "$work/base" /
"${buildah[@]}" config --env PATH=/usr/local/bin:/usr/bin:/bin --env PIP_CERT=/etc/ssl/certs/ca-certificates.crt "$base"
"${buildah[@]}" commit --quiet --rm "$base" localhost/ovarisk-base

# Docker's format, because the OCI one drops the health check.
"${buildah[@]}" build --format docker --build-arg BASE_IMAGE=localhost/ovarisk-base --tag localhost/ovarisk .

configured() {
    "${buildah[@]}" inspect --type image localhost/ovarisk |
        python3 -c "import json, sys; print(*json.load(sys.stdin)['Docker']['config']$1, sep='\n')"
}
mapfile -t command < <(configured "['Cmd']")
mapfile -t health_check < <(configured "['Healthcheck']['Test'][1:]")
port=$(python3 -c "import socket; s = socket.socket(); s.bind(('127.0.0.1', 0)); print(s.getsockname()[1])")
container=$("${buildah[@]}" from localhost/ovarisk)
# A chroot shares the host's network, so keep to loopback.
inside=("${buildah[@]}" run --env OVARISK_HOST=127.0.0.1 --env "OVARISK_PORT=$port" "$container" --)

[ "$("${inside[@]}" id -u)" = 10001 ]
if "${inside[@]}" "${health_check[@]}" 2>/dev/null; then
    echo "The health check passed with no server running" >&2
    exit 1
fi
setsid "${inside[@]}" "${command[@]}" 2>"$work/server.log" &
server=$!
curl --silent --fail --retry 30 --retry-connrefused --retry-delay 1 "http://127.0.0.1:$port/" >/dev/null ||
    { cat "$work/server.log" >&2; exit 1; }
"${inside[@]}" "${health_check[@]}"
.venv/bin/python -m scripts.check_service "http://127.0.0.1:$port"
echo "The image builds, runs as user 10001, passes its health check and answers the BMJ example."
