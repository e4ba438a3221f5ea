---
galaxy_info:
  namespace: moorage
  role_name: moorage_proxmox
  author: The Moorage authors
  description: Prepares Debian hosts as a Proxmox VE cluster for Moorage
  license: Apache-2.0
  min_ansible_version: "2.16"
  platforms:
    - name: Debian
      versions: [bookworm, trixie]
