# promtool test rules alerts_test.yaml. In each case a is to fire, and no other.
rule_files: [alerts.yaml]

tests:
  - interval: 1m
    input_series:
      - {series: 'up{job="nodeward", instance="a"}', values: 0x20}
      - {series: 'up{job="nodeward", instance="b"}', values: 0x5 1x15}
      - {series: 'up{job="other", instance="c"}', values: 0x20}
    alert_rule_test:
      - {alertname: NodewardDown, eval_time: 9m}
      - alertname: NodewardDown
        eval_time: 11m
        exp_alerts:
          - exp_labels: {severity: warning, instance: a, job: nodeward}
            exp_annotations:
              summary: The agent on a does not answer
              description: Pods are not affected, but nothing repairs the node. See systemctl status nodeward.

  - interval: 1m
    input_series:
      - {series: 'nodeward_state{state="failed", instance="a"}', values: 1x10}
      - {series: 'nodeward_state{state="waiting", instance="b"}', values: 1x10}
    alert_rule_test:
      - {alertname: NodewardNodeFailed, eval_time: 4m}
      - alertname: NodewardNodeFailed
        eval_time: 6m
        exp_alerts:
          - exp_labels: {severity: critical, instance: a, state: failed}
            exp_annotations:
              summary: containerd or kubelet does not serve on a
              description: Run nodeward doctor there.

  - interval: 1m
    input_series:
      - {series: 'nodeward_problems{kind="check", instance="a"}', values: 2x20}
      - {series: 'nodeward_problems{kind="rejected", instance="b"}', values: 1x20}
    alert_rule_test:
      - {alertname: NodewardNodeDegraded, eval_time: 14m}
      - alertname: NodewardNodeDegraded
        eval_time: 16m
        exp_alerts:
          - exp_labels: {severity: warning, instance: a, kind: check}
            exp_annotations:
              summary: a has a problem of the kind check
              description: nodeward status names it.

  - interval: 1m
    input_series:
      - {series: 'nodeward_drift_repairs_total{kind="file", instance="a"}', values: 0 1x30}
      - {series: 'nodeward_drift_repairs_total{kind="sysctl", instance="a"}', values: 0 1x30}
      - {series: 'nodeward_drift_repairs_total{kind="file", instance="b"}', values: 7 0x30}
    alert_rule_test:
      - {alertname: NodewardDrift, eval_time: 20m}
      - alertname: NodewardDrift
        eval_time: 2m
        exp_alerts:
          - exp_labels: {severity: info, instance: a}
            exp_annotations:
              summary: Something changed a, and was undone
              description: journalctl -u nodeward says what, and where the overwritten file is kept.

  - interval: 1m
    input_series:
      - {series: 'nodeward_drifted_resources{reason="contested", instance="a"}', values: 1x20}
      - {series: 'nodeward_drifted_resources{reason="paused", instance="b"}', values: 1x20}
    alert_rule_test:
      - {alertname: NodewardDriftUnrepaired, eval_time: 14m}
      - alertname: NodewardDriftUnrepaired
        eval_time: 16m
        exp_alerts:
          - exp_labels: {severity: warning, instance: a, reason: contested}
            exp_annotations:
              summary: a differs from its config (contested)
              description: nodeward diff shows how, and nodeward adopt keeps the difference.

  - interval: 1m
    input_series:
      - {series: 'nodeward_rollbacks_total{instance="a"}', values: 0 1x40}
      - {series: 'nodeward_rollbacks_total{instance="b"}', values: 3x40}
    alert_rule_test:
      - {alertname: NodewardRollback, eval_time: 35m}
      - alertname: NodewardRollback
        eval_time: 2m
        exp_alerts:
          - exp_labels: {severity: warning, instance: a}
            exp_annotations:
              summary: A change of config failed on a, and was rolled back
              description: nodeward history says why. A new node has nothing to roll back to, so mend the source.

  - interval: 1m
    input_series:
      - {series: 'nodeward_config_rejected{instance="a"}', values: 1x40}
      - {series: 'nodeward_config_rejected{instance="b"}', values: 1x10 0x30}
    alert_rule_test:
      - {alertname: NodewardConfigRejected, eval_time: 29m}
      - alertname: NodewardConfigRejected
        eval_time: 31m
        exp_alerts:
          - exp_labels: {severity: warning, instance: a}
            exp_annotations:
              summary: a does not run the config that its sources ask for
              description: nodeward status says why.

  - interval: 1m
    input_series:
      - {series: 'nodeward_restarts_total{unit="kubelet", reason="external", instance="a"}', values: 0+1x10}
      - {series: 'nodeward_restarts_total{unit="kubelet", reason="config", instance="b"}', values: 0+1x10}
    alert_rule_test:
      - {alertname: NodewardDaemonRestarting, eval_time: 2m}
      - alertname: NodewardDaemonRestarting
        eval_time: 6m
        exp_alerts:
          - exp_labels: {severity: warning, instance: a, unit: kubelet}
            exp_annotations:
              summary: kubelet keeps restarting on a
              description: See its journal, and run nodeward doctor there.

  - interval: 1m
    input_series:
      - {series: 'nodeward_source_staleness_seconds{kind="s3", instance="a"}', values: 0+60x70}
      - {series: 'nodeward_source_staleness_seconds{kind="ssm", instance="b"}', values: 400x70}
    alert_rule_test:
      - {alertname: NodewardSourceStale, eval_time: 59m}
      - alertname: NodewardSourceStale
        eval_time: 62m
        exp_alerts:
          - exp_labels: {severity: warning, instance: a, kind: s3}
            exp_annotations:
              summary: a has not read a source of the kind s3 for an hour
              description: It runs on the last copy. nodeward status gives the error.

  - interval: 1m
    input_series:
      - {series: 'nodeward_certificate_expiry_timestamp_seconds{instance="a"}', values: 200000x70}
      - {series: 'nodeward_certificate_expiry_timestamp_seconds{instance="b"}', values: 900000x70}
    alert_rule_test:
      - {alertname: NodewardCertificateExpiring, eval_time: 59m}
      - alertname: NodewardCertificateExpiring
        eval_time: 62m
        exp_alerts:
          - exp_labels: {severity: warning, instance: a}
            exp_annotations:
              summary: A certificate on a expires within three days
              description: It is kubelet's or the cluster's CA. See whether kubelet's signing requests are being approved.
