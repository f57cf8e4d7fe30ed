name: nodeward
version: ${VERSION}
arch: amd64
section: admin
maintainer: The nodeward authors <nodeward@users.noreply.github.com>
homepage: https://github.com/nodeward/nodeward
license: Apache-2.0
description: |-
  Node agent for Kubernetes on EC2
  nodeward turns an EC2 instance into a Kubernetes node, and then keeps it one.
depends:
  - systemd

contents:
  - src: bin/nodeward
    dst: /usr/bin/nodeward
    file_info: {mode: 0755}
  - src: units/*.service
    dst: /usr/lib/systemd/system/
    file_info: {mode: 0644}
  - src: units/networkd.conf
    dst: /usr/lib/systemd/networkd.conf.d/80-nodeward.conf
    file_info: {mode: 0644}
  - src: units/default-link.conf
    dst: /usr/lib/systemd/network/99-default.link.d/80-nodeward.conf
    file_info: {mode: 0644}
  - src: units/runtime.slice
    dst: /usr/lib/systemd/system/runtime.slice
    file_info: {mode: 0644}
  - src: units/kubelet.conf
    dst: /usr/lib/systemd/system/kubelet.service.d/50-nodeward.conf
    file_info: {mode: 0644}
  - src: units/containerd.conf
    dst: /usr/lib/systemd/system/containerd.service.d/50-nodeward.conf
    file_info: {mode: 0644}
  - src: units/modules.conf
    dst: /usr/lib/modules-load.d/nodeward.conf
    file_info: {mode: 0644}
  - src: units/bootstrap.sh
    dst: /etc/eks/bootstrap.sh
    file_info: {mode: 0755}
  - {src: nodeward, dst: /usr/bin/nodeadm, type: symlink}
  - {dst: /etc/eks/nodeadm.d, type: dir}

overrides:
  deb:
    scripts:
      postinstall: packaging/deb/postinst
      preremove: packaging/deb/prerm
  rpm:
    scripts:
      postinstall: rpm/post.sh
      preremove: rpm/preun.sh
