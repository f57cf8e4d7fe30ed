apiVersion: eksctl.io/v1alpha5
kind: ClusterConfig
metadata:
  name: orchard
  region: us-west-2
addons: [{name: vpc-cni, anything: goes}]
nodeGroups:
  - &batch
    name: batch
    instancesDistribution: {instanceTypes: [m5.large, g5.xlarge], maxPrice: 0.5}
    labels: {team: pears, release: 1.10}
    taints:
      dedicated: batch:NoSchedule
      slow: NoExecute
    maxPodsPerNode: 20
    clusterDNS: 169.254.20.10
    kubeletExtraConfig:
      kubeReserved: {cpu: 300m}
      maxPods: 5
    preBootstrapCommands:
      - echo one
      - echo 'zwei, süß'
    efaEnabled: true
    ssh: {enableSsm: true}
  - <<: *batch
    name: older
    amiFamily: amazonlinux2
    taints: [{key: legacy, value: true, effect: NoSchedule}]
    preBootstrapCommands: []
    overrideBootstrapCommand: |
      #!/bin/bash
      source /var/lib/cloud/scripts/eksctl/bootstrap.helper.sh
      /etc/eks/bootstrap.sh "$CLUSTER_NAME" --kubelet-extra-args "--node-labels=$NODE_LABELS"
managedNodeGroups:
  - name: managed
    instanceTypes: [m5.large]
    overrideBootstrapCommand: |
      apiVersion: node.eks.aws/v1alpha1
      kind: NodeConfig
      spec:
        kubelet:
          flags: [--v=3]
