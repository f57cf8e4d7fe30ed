# The nodes' root file system. Debian 12 has Amazon Linux 2023's systemd and kernel line.
mmdebstrap --variant=apt \
	--include=systemd,systemd-sysv,systemd-resolved,udev,dbus,kmod,iproute2,iptables \
	--include=mdadm,xfsprogs,e2fsprogs,fdisk,runc,containernetworking-plugins \
	--include=linux-image-cloud-amd64,busybox-static,cloud-init,jq,curl,rpm,procps,ca-certificates \
	bookworm root

# Each node is a first boot, and takes nothing from the machine that built it.
: >root/etc/machine-id
rm -f root/etc/hostname
ln -sf ../run/systemd/resolve/resolv.conf root/etc/resolv.conf

# networkd owns the links, and nothing runs on a timer behind a test's back.
systemctl --root=root enable systemd-networkd
systemctl --root=root mask networking.service ifupdown-pre.service e2scrub_reap.service \
	getty.target systemd-timesyncd.service
rm -f root/etc/systemd/system/timers.target.wants/* root/usr/lib/udev/rules.d/80-ifupdown.rules
