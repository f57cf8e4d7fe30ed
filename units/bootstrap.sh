#!/usr/bin/env bash
# Stands in for the Amazon Linux 2 AMI's /etc/eks/bootstrap.sh.
#
# Provisioners edit that script with sed before they run it. The lines that they
# look for are all here, spelt as they are there, and every variable is exported.
set -o allexport
set -o errexit

args=()
while [[ $# -gt 0 ]]; do
  if [[ $# -gt 1 && $1 == --kubelet-extra-args ]]; then
    KUBELET_EXTRA_ARGS=$2
    shift
  elif [[ $# -gt 1 && $1 == --use-max-pods ]]; then
    USE_MAX_PODS="$2"
    shift
  else
    args+=("$1")
  fi
  shift
done

USE_MAX_PODS="${USE_MAX_PODS:-true}"
KUBELET_EXTRA_ARGS="${KUBELET_EXTRA_ARGS:-}"

exec nodeward bootstrap "${args[@]}"
