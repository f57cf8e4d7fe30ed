# Debian's builds of the servers that run beside the nodes. They are unpacked, not installed,
# so that none of them becomes a service of the developer's machine.
mmdebstrap --variant=extract --include=etcd-server,docker-registry,prometheus,containerd bookworm unpacked
mkdir bin
mv unpacked/usr/bin/{etcd,docker-registry,prometheus,promtool} bin

# containerd 1.x, as a layer of a node's image.
mkdir -p layer/usr/bin layer/etc/eks
mv unpacked/usr/bin/{containerd,containerd-shim-runc-v2,ctr} layer/usr/bin
layer/usr/bin/containerd --version >layer/etc/eks/containerd-version.txt
rm -r unpacked
