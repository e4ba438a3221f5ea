rule_files: [../../../deploy/monitoring/alerts.yaml]
tests:
  - name: a healthy installation is quiet
    interval: 1m
    input_series:
      - {series: 'moorage_leader{instance="a"}', values: 1x60}
      - {series: 'moorage_leader{instance="b"}', values: 0x60}
      - {series: 'moorage_site_ready{site="lab"}', values: 1x60}
      - {series: 'moorage_proxmox_requests_total{site="lab",code="500"}', values: 0+10x60}
      - {series: 'moorage_tenant_used{tenant="acme",resource="subnets"}', values: 0x60}
      - {series: 'moorage_tenant_quota{tenant="acme",resource="subnets"}', values: 0x60}
      # The inventory lagged.
      - {series: 'moorage_orphans{site="lab",tenant="acme",orphan="object"}', values: 0x57 1 1 1}
      # Another program's controller.
      - {series: 'controller_runtime_reconcile_errors_total{instance="c",controller="x"}', values: 0+60x60}
    promql_expr_test:
      - {expr: 'ALERTS{alertstate="firing"}', eval_time: 1h, exp_samples: []}
  - name: each fault fires its alert
    interval: 1m
    input_series:
      - {series: 'moorage_leader{instance="a"}', values: 1x60 0x30}
      - {series: 'moorage_site_ready{site="lab"}', values: 0x60}
      - {series: 'moorage_host_online{site="lab",host="pve1"}', values: 0x60}
      - {series: 'moorage_proxmox_requests_total{site="lab",code="200"}', values: 0+10x60}
      - {series: 'moorage_proxmox_requests_total{site="lab",code="595"}', values: 0+5x60}
      - {series: 'moorage_proxmox_task_duration_seconds_count{site="lab",type="qmclone",result="failed"}', values: 0+1x60}
      - {series: 'moorage_objects{kind="Kubernetes",tenant="acme",state="Blocked",reason="NotGranted"}', values: 1x60}
      - {series: 'moorage_provision_duration_seconds_bucket{kind="ProxmoxMachine",le="600"}', values: 0x60}
      - {series: 'moorage_provision_duration_seconds_bucket{kind="ProxmoxMachine",le="1800"}', values: 0+1x60}
      - {series: 'moorage_provision_duration_seconds_bucket{kind="ProxmoxMachine",le="+Inf"}', values: 0+1x60}
      - {series: 'moorage_tenant_used{tenant="acme",resource="cores"}', values: 62x60}
      - {series: 'moorage_tenant_quota{tenant="acme",resource="cores"}', values: 64x60}
      - {series: 'moorage_orphans{site="lab",tenant="acme",orphan="guest"}', values: 1x60}
      - {series: 'controller_runtime_reconcile_errors_total{instance="a",controller="access"}', values: 0+60x60}
    promql_expr_test:
      - expr: count(count by (alertname) (ALERTS{alertstate="firing",alertname!="MoorageHasNoLeader"}))
        eval_time: 1h
        exp_samples: [{labels: "{}", value: 9}]
      - expr: count(ALERTS{alertstate="firing",alertname="MoorageHasNoLeader"})
        eval_time: 80m
        exp_samples: [{labels: "{}", value: 1}]
