# The container images of a node, made of the static busybox in the root file system $1.
mkdir -p layer/etc/eks layer/usr/share/bed fs/{bin,tmp,etc}
cp "$1/usr/bin/busybox" fs/bin
for applet in $(fs/bin/busybox --list); do
	[ -e "fs/bin/$applet" ] || ln -s busybox "fs/bin/$applet"
done
tar -C fs -cf layer.tar .
digest=$(sha256sum layer.tar | cut -d' ' -f1)

# archive FILE TAG CMD writes a docker archive.
archive() {
	cat >config.json <<-END
		{"architecture": "amd64", "os": "linux", "config": {"Env": ["PATH=/bin"], "Cmd": $3},
		 "rootfs": {"type": "layers", "diff_ids": ["sha256:$digest"]}}
	END
	echo "[{\"Config\": \"config.json\", \"RepoTags\": [\"$2\"], \"Layers\": [\"layer.tar\"]}]" >manifest.json
	tar -cf "$1" manifest.json config.json layer.tar
}
archive layer/etc/eks/pause.tar localhost/kubernetes/pause:latest '["sh", "-c", "trap exit TERM INT; sleep inf & wait"]'
archive layer/usr/share/bed/busybox.tar localhost/busybox:latest '["sh"]'
rm -r fs layer.tar config.json manifest.json
