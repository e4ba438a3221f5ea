---
moorage_proxmox_keys:
  bookworm:
    file: proxmox-release-bookworm.gpg
    checksum: sha512:7da6fe34168adc6e479327ba517796d4702fa2f8b4f0a9833f5ea6e6b48f6507a6da403a274fe201595edc86a84463d50383d07f64bdde2e3658108db7d6dc87
  trixie:
    file: proxmox-archive-keyring-trixie.gpg
    checksum: sha256:136673be77aba35dcce385b28737689ad64fd785a797e57897589aed08db6e45
moorage_proxmox_keyring: /etc/apt/keyrings/proxmox.gpg
moorage_proxmox_network_api: /nodes/{{ ansible_facts.hostname }}/network
moorage_proxmox_token: moorage-ansible
