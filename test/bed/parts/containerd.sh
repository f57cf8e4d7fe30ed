# containerd at version $1, as a layer of a node's image. It is built with the agent's versions
# of the libraries that the two have in common, so that those are compiled once.
cp "$(dirname "$0")"/../../../go.{mod,sum} .
programs=(github.com/containerd/containerd/v2/cmd/{containerd,containerd-shim-runc-v2,ctr})
go get "${programs[@]/%/@$1}"
CGO_ENABLED=0 go build -trimpath -buildvcs=false -ldflags='-s -w' -tags no_btrfs,no_devmapper,no_zfs -o layer/usr/bin/ "${programs[@]}"
mkdir -p layer/etc/eks
layer/usr/bin/containerd --version >layer/etc/eks/containerd-version.txt
