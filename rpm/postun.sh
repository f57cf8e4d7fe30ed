#!/bin/sh
# preun has made this link if kubelet still gets its tokens from the binary.
if [ "$1" = 0 ] && [ -e /usr/bin/nodeward.kept ]; then
	mv /usr/bin/nodeward.kept /usr/bin/nodeward
fi
