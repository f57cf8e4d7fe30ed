# The package owns only what can go when it goes. Its scriptlets call "nodeward
# install" and "nodeward uninstall" for the rest: the files that take the place of
# nodeadm's, and those that a node may still need without an agent.
name: nodeward
version: ${VERSION}
release: "1"
arch: ${ARCH}
section: admin
priority: optional
maintainer: The nodeward authors <nodeward@users.noreply.github.com>
homepage: https://github.com/nodeward/nodeward
license: Apache-2.0
description: |-
  Node agent for Kubernetes on EC2
  nodeward turns an EC2 instance into a Kubernetes node, and then keeps it one.
  It takes the user data that nodeadm takes, repairs drift, applies changes to a
  live node, rolls back those that fail, and says why a node is not healthy.
changelog: packaging/changelog.yaml
depends: [systemd]

contents:
  - {src: "${BINARY}", dst: /usr/bin/nodeward, expand: true, file_info: {mode: 0755}}
  - {src: units/nodeward*.service, dst: /usr/lib/systemd/system/, file_info: &plain {mode: 0644}}
  # By this folder "nodeward install" knows that the package is installed.
  - {dst: /usr/share/nodeward, type: dir, file_info: {mode: 0755}}
  - {src: packaging/monitoring/alerts.yaml, dst: /usr/share/nodeward/, file_info: *plain}
  - {src: packaging/monitoring/dashboard.json, dst: /usr/share/nodeward/, file_info: *plain}
  - {src: bin/share/bash, dst: /usr/share/bash-completion/completions/nodeward, file_info: *plain}
  - {src: bin/share/fish, dst: /usr/share/fish/vendor_completions.d/nodeward.fish, file_info: *plain}

  - {packager: deb, src: bin/share/nodeward.8.gz, dst: /usr/share/man/man8/, file_info: *plain}
  - {packager: deb, src: bin/share/zsh, dst: /usr/share/zsh/vendor-completions/_nodeward, file_info: *plain}
  - {packager: deb, src: packaging/deb/copyright, dst: /usr/share/doc/nodeward/, file_info: *plain}
  - {packager: deb, src: packaging/deb/lintian-overrides, dst: /usr/share/lintian/overrides/nodeward, file_info: *plain}
  - {packager: rpm, src: bin/share/zsh, dst: /usr/share/zsh/site-functions/_nodeward, file_info: *plain}
  - {packager: rpm, src: bin/share/nodeward.8.gz, dst: /usr/share/man/man8/nodeward.8.gz, type: doc, file_info: *plain}
  - {packager: rpm, dst: /usr/share/licenses/nodeward, type: dir, file_info: {mode: 0755}}
  - {packager: rpm, src: LICENSE, dst: /usr/share/licenses/nodeward/LICENSE, type: license, file_info: *plain}

deb:
  compression: gzip
rpm:
  compression: gzip
  buildhost: reproducible
  group: System/Daemons

overrides:
  deb:
    scripts:
      postinstall: packaging/deb/postinst
      preremove: packaging/deb/prerm
      postremove: packaging/deb/postrm
  rpm:
    scripts:
      postinstall: rpm/post.sh
      preremove: rpm/preun.sh
      postremove: rpm/postun.sh
