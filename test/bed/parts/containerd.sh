# containerd at version $1, as a layer of a node's image.
mkdir -p layer/usr/bin layer/etc/eks
GOBIN=$PWD/layer/usr/bin CGO_ENABLED=0 go install -trimpath -ldflags='-s -w' -tags no_btrfs,no_devmapper,no_zfs \
	github.com/containerd/containerd/v2/cmd/{containerd,containerd-shim-runc-v2,ctr}@"$1"
layer/usr/bin/containerd --version >layer/etc/eks/containerd-version.txt
