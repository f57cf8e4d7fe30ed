#!/bin/bash
# Runs as root on the instance that becomes the AMI. That has no user data, so its
# nodeadm has given up and no kubelet runs: the agent is enabled, and not started.
set -euo pipefail

# It may exit 1, for nodeadm's failure. Until then the package would take the
# instance for one that is about to join.
systemctl is-system-running --wait || true

rpm --upgrade /tmp/nodeward.rpm
rm /tmp/nodeward.rpm

# rpm exits 0 even if a scriptlet fails.
systemctl is-enabled nodeward.service
test ! -e /var/lib/nodeward

# Leave nothing of this instance.
cloud-init clean --logs
rm -rf /etc/eks/nodeadm/udev-net-manager /etc/ssh/ssh_host_*
: >/etc/machine-id
