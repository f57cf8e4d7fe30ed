# Every secret here starts with "hush".
apiVersion: node.eks.aws/v1alpha1
kind: NodeConfig
spec:
  kubelet:
    config:
      maxPods: 40
      clusterDomain: "no"
      kubeReserved: {cpu: 1}
      staticPodURLHeader: {Authorization: [hushheader]}
    flags:
      - --node-labels="team=pears" --register-with-taints=gpu:NoSchedule
      - --resolv-conf='/a b'
      - --manifest-url-header=Token:hushflag
  containerd:
    config: |
      [plugins."io.containerd.grpc.v1.cri".registry.configs."example.com".auth]
      username = "ci"
      password = "hushtoml"
    baseRuntimeSpec:
      process:
        env: ["HTTPS_PROXY=http://ci:hushoci@proxy.example.com:3128"]
        rlimits: [{type: RLIMIT_NOFILE, soft: 1024, hard: 18446744073709551615}]
  instance:
    localStorage: {strategy: RAID0, disabledMounts: [PodLogs]}
    network: {nameservers: [10.0.0.2], domains: [example.com]}
    environment:
      default:
        HTTP_PROXY: http://ci:hush&proxy@proxy.example.com:3128
        https_proxy: ci:hush/bare@proxy.example.com:3128
      kubelet:
        AWS_SECRET_ACCESS_KEY: hushkey
        GREETING: "a \"b\"\n  c $d %e"
---
apiVersion: nodeward.dev/v1alpha1
kind: AgentConfig
spec:
  node:
    labels: {example.com/zone: <zone>}
    podNetwork: prefix-delegation
  sandboxImage: registry.example.com/pause:3.10
  registries:
    docker.io:
      mirrors: [https://mirror.example.com]
      auth: {username: ci, password: hushregistry}
    ghcr.io:
      auth:
        username: ci
        password: {ssm: /nodes/token}
  host:
    sysctls: {net.core.somaxconn: 4096}
    modules: [ip_vs]
    files:
      - path: /etc/example.conf
        mode: 0600
        content: |
          token: hushfile
        restart: [example.service]
    units:
      - name: example.service
        content: |
          [Service]
          ExecStart=curl https://ci:hushunit@example.com
    volumes: [{device: /dev/xvdi, path: /var/lib/containerd}]
    ssmAgent: false
  hooks:
    afterReady: ["curl https://ci:hushhook@example.com"]
    timeout: 90s
  tags:
    labels: {Team: example.com/team}
    profiles:
      debug:
        kubelet: {config: {logging: {verbosity: 4}}, flags: ["--v 4"]}
        containerd:
          config: |
            [plugins."io.containerd.cri.v1.images".registry.configs."example.com".auth]
            auth = "hushprofile"
  drift: {paths: {/etc/containerd/config.toml: report}}
  restarts: {spread: 0s}
  lifecycle: {spotInterruption: drain}
