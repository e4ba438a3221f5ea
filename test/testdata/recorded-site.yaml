# The cluster that the transcripts in internal/sim/testdata start from.
cluster: lab
hosts:
  - name: pve1
    cpus: 2
    memoryGiB: 24
    bridges:
      - {name: vmbr0, port: eth0, address: 192.0.2.11/24}
      - {name: vmbr1, vlanAware: true}
  - name: pve2
    cpus: 2
    memoryGiB: 24
    bridges:
      - {name: vmbr0, port: eth0, address: 192.0.2.12/24}
      - {name: vmbr1, vlanAware: true}
storages:
  - name: local
    type: dir
    path: /var/lib/vz
    content: [images, rootdir, iso, vztmpl, backup, snippets]
    capacityGiB: 252
