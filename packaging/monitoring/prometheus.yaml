# Scrapes the agent of every Node, from a Prometheus in the cluster that may list
# and watch Nodes. The nodes need an AgentConfig with
#
#   spec: {metrics: {address: ":20280"}}
#
# and a security group that lets Prometheus, and no one else, reach that port.
rule_files: [alerts.yaml]

scrape_configs:
  - job_name: nodeward
    kubernetes_sd_configs: [{role: node}]
    relabel_configs:
      # Discovery gives kubelet's address, and the Node's name as the instance.
      - source_labels: [__address__]
        regex: (.+):\d+
        replacement: $1:20280
        target_label: __address__
      - source_labels: [__meta_kubernetes_node_label_topology_kubernetes_io_zone]
        target_label: zone
