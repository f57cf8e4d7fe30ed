#!/bin/sh
set -e

# $1 is the number of versions that will be left: 0 on removal, 1 on upgrade.
if [ "$1" = 0 ]; then
	systemctl disable nodeward.service
	if [ -d /run/systemd/system ]; then
		systemctl stop nodeward.service
	fi
fi
