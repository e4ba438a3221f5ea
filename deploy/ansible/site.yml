---
- name: Prepare a Proxmox cluster for Moorage
  hosts: proxmox
  any_errors_fatal: true
  roles:
    - moorage_proxmox
