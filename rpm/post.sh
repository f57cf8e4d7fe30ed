#!/bin/sh
set -e

systemctl enable nodeward.service
if [ -d /run/systemd/system ]; then
	systemctl daemon-reload
	systemctl try-restart nodeward.service
fi
