#!/bin/sh
# $1 is the number of versions that will be left: 0 on removal, 1 on upgrade.
if [ "$1" = 0 ]; then
	/usr/bin/nodeward uninstall --from-package
fi
