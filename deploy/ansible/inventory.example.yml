---
proxmox:
  hosts:
    pve1: {ansible_host: 192.0.2.11}
    pve2: {ansible_host: 192.0.2.12}
    pve3: {ansible_host: 192.0.2.13}
  vars:
    ansible_user: root
    moorage_proxmox_storages:
      - {id: nas, type: nfs, options: {server: 192.0.2.20, export: /srv/proxmox, content: images}}
    moorage_proxmox_tenant: acme
    moorage_proxmox_setup_flags:
      vlan: 100
      addresses: 198.51.100.10-198.51.100.199
      prefix: 24
      gateway: 198.51.100.1
      storage: nas
