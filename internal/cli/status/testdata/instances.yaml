apiVersion: moorage.dev/v1alpha1
kind: ProxmoxInstance
metadata: {name: db, namespace: acme}
spec: {runtime: lxc, image: {archive: "local:vztmpl/debian-13.tar.zst"}, replicas: 2}
status:
  service: instance-db
  conditions:
    - {type: Ready, status: "False", reason: Unschedulable, message: "db-1: no host fits", lastTransitionTime: "2026-01-01T00:00:00Z"}
  guests:
    - {name: db-0, host: pve1, vmid: 10001, addresses: [192.0.2.10], ready: true}
    - {name: db-1, ready: false}
---
apiVersion: moorage.dev/v1alpha1
kind: ProxmoxMachine
metadata: {name: db-0, namespace: acme}
spec:
  standalone: {replica: {instance: db, index: 0, runtime: lxc}}
---
apiVersion: moorage.dev/v1alpha1
kind: ProxmoxMachine
metadata: {name: cache-0, namespace: acme}
spec:
  standalone: {replica: {instance: cache, index: 0, runtime: vm, retired: true}}
  placement: {host: pve2, vmid: 10000, storage: fast}
status:
  conditions:
    - {type: Ready, status: "True", reason: Ready, message: "", lastTransitionTime: "2026-01-01T00:00:00Z"}
    - {type: Retired, status: "True", reason: DisksKept, message: holds the disks data for the next instance named cache, lastTransitionTime: "2026-01-01T00:00:00Z"}
