#!/bin/sh
/usr/bin/nodeward install --from-package
