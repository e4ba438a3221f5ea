self-hosted-runner:
  labels: [proxmox]
