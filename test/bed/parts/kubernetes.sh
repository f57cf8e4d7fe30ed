# Kubernetes at version $1, or from the folder $2: the API server and kubectl in bin, and
# kubelet as a layer of a node's image.
mkdir -p bin layer/usr/bin layer/etc/eks
if [ -n "${2-}" ]; then
	cp "$2"/{kubelet,kube-apiserver,kubectl} bin
elif command -v micromamba; then
	micromamba create -y -p "$PWD/conda" -c conda-forge kubernetes-{node,server,client}="$1"
	cp conda/bin/{kubelet,kube-apiserver,kubectl} bin
	rm -r conda
else
	for program in kubelet kube-apiserver kubectl; do
		url=https://dl.k8s.io/release/v$1/bin/linux/amd64/$program
		curl -fsSL -o "bin/$program" "$url"
		echo "$(curl -fsSL "$url.sha256")  bin/$program" | sha256sum --check
	done
fi
chmod 755 bin/*
mv bin/kubelet layer/usr/bin
layer/usr/bin/kubelet --version >layer/etc/eks/kubelet-version.txt
