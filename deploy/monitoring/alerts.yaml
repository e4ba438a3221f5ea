groups:
  - name: moorage
    rules:
      - alert: MoorageHasNoLeader
        expr: absent(moorage_leader == 1)
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: No Moorage controllers are running.
          description: Clusters keep running, but no machine, volume or address changes. Look at the managers' logs.
      - alert: MoorageSiteNotReady
        expr: max by (site) (moorage_site_ready) == 0
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: Site {{ $labels.site }} is not Ready.
          description: "`moorage status` names the cause."
      - alert: MoorageHostOffline
        expr: max by (site, host) (moorage_host_online) == 0
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: Host {{ $labels.host }} of site {{ $labels.site }} is offline.
          description: Its workers' volumes stay attached until the host is back or the VMs are proven gone.
      - alert: MoorageProxmoxUnanswered
        # Proxmox answers 500 to ordinary questions, such as one about a VM that does not exist, so that is no failure.
        expr: |
          sum by (site) (rate(moorage_proxmox_requests_total{code=~"none|59."}[10m]))
            / sum by (site) (rate(moorage_proxmox_requests_total[10m])) > 0.1
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "{{ $value | humanizePercentage }} of the requests to site {{ $labels.site }} get no answer."
          description: Check the site's endpoints, and the network between its hosts.
      - alert: MoorageProxmoxTasksFail
        expr: sum by (site, type) (increase(moorage_proxmox_task_duration_seconds_count{result="failed"}[30m])) > 5
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: Tasks of type {{ $labels.type }} keep failing on site {{ $labels.site }}.
          description: Proxmox's task log has their output, and `moorage status` the objects that wait.
      - alert: MoorageObjectsBlocked
        expr: max by (kind, tenant, reason) (moorage_objects{state="Blocked"}) > 0
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: "{{ $value }} of kind {{ $labels.kind }} are blocked by {{ $labels.reason }}."
          description: Someone must act. `moorage status` names the fix.
      - alert: MoorageProvisioningIsSlow
        expr: histogram_quantile(0.9, sum by (kind, le) (rate(moorage_provision_duration_seconds_bucket[1h]))) > 600
        for: 15m
        labels: {severity: info}
        annotations:
          summary: One {{ $labels.kind }} in ten takes over ten minutes to make.
          description: Look at the tasks' times, and at the site's limits on tasks in flight.
      - alert: MoorageQuotaNearlyUsed
        expr: |
          max by (tenant, resource, storage) (moorage_tenant_used)
            / (max by (tenant, resource, storage) (moorage_tenant_quota) > 0) > 0.9
        for: 30m
        labels: {severity: info}
        annotations:
          summary: Tenant {{ $labels.tenant }} holds {{ $value | humanizePercentage }} of its {{ $labels.resource }} quota.
          description: A rolling update needs room for more machines. See `moorage tenant usage`.
      - alert: MoorageOrphans
        expr: max by (site, tenant, orphan) (moorage_orphans) > 0
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: Tenant {{ $labels.tenant }} has {{ $value }} orphaned {{ $labels.orphan }}s.
          description: Moorage removes none by itself. See `moorage volumes` and `moorage status`.
      - alert: MoorageReconcilesFail
        expr: |
          sum by (controller) (rate(controller_runtime_reconcile_errors_total[10m]) and on (job, instance) moorage_leader == 1) > 0.05
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: The {{ $labels.controller }} controller keeps failing.
          description: Look at the leader's log. A missing right on the management API shows here.
