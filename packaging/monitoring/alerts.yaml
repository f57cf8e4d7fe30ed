# Alert rules for nodeward. Only the first depends on the name of the scrape job.
groups:
  - name: nodeward
    rules:
      - alert: NodewardDown
        expr: up{job="nodeward"} == 0
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: The agent on {{ $labels.instance }} does not answer
          description: Pods are not affected, but nothing repairs the node. See systemctl status nodeward.

      # A node in a warm pool is waiting, for as long as it likes.
      - alert: NodewardNodeFailed
        expr: nodeward_state{state="failed"} == 1
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: containerd or kubelet does not serve on {{ $labels.instance }}
          description: Run nodeward doctor there.

      - alert: NodewardNodeDegraded
        expr: nodeward_problems{kind!~"rejected|source"} > 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} has a problem of the kind {{ $labels.kind }}"
          description: nodeward status names it.

      - alert: NodewardDrift
        expr: sum without (kind) (increase(nodeward_drift_repairs_total[15m])) > 0
        labels: {severity: info}
        annotations:
          summary: Something changed {{ $labels.instance }}, and was undone
          description: journalctl -u nodeward says what, and where the overwritten file is kept.

      - alert: NodewardDriftUnrepaired
        expr: nodeward_drifted_resources{reason!="paused"} > 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} differs from its config ({{ $labels.reason }})"
          description: nodeward diff shows how, and nodeward adopt keeps the difference.

      - alert: NodewardRollback
        expr: increase(nodeward_rollbacks_total[30m]) > 0
        labels: {severity: warning}
        annotations:
          summary: A change of config failed on {{ $labels.instance }}, and was rolled back
          description: nodeward history says why. A new node has nothing to roll back to, so mend the source.

      - alert: NodewardConfigRejected
        expr: nodeward_config_rejected == 1
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} does not run the config that its sources ask for"
          description: nodeward status says why.

      - alert: NodewardDaemonRestarting
        expr: sum without (reason) (increase(nodeward_restarts_total{reason!="config"}[30m])) > 3
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.unit }} keeps restarting on {{ $labels.instance }}"
          description: See its journal, and run nodeward doctor there.

      - alert: NodewardSourceStale
        expr: nodeward_source_staleness_seconds > 3600
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} has not read a source of the kind {{ $labels.kind }} for an hour"
          description: It runs on the last copy. nodeward status gives the error.

      - alert: NodewardCertificateExpiring
        expr: nodeward_certificate_expiry_timestamp_seconds - time() < 3 * 86400
        for: 1h
        labels: {severity: warning}
        annotations:
          summary: A certificate on {{ $labels.instance }} expires within three days
          description: It is kubelet's or the cluster's CA. See whether kubelet's signing requests are being approved.
