---
# docs/ansible.md describes these.
moorage_proxmox_address: "{{ ansible_facts.default_ipv4.address }}"
moorage_proxmox_prefix: "{{ ansible_facts.default_ipv4.prefix }}"
moorage_proxmox_gateway: "{{ ansible_facts.default_ipv4.gateway }}"
moorage_proxmox_port: "{{ ansible_facts.default_ipv4.interface }}"
moorage_proxmox_bridge: vmbr0

moorage_proxmox_repository: http://download.proxmox.com/debian/pve
moorage_proxmox_component: pve-no-subscription
moorage_proxmox_key_url: "https://enterprise.proxmox.com/debian/{{ moorage_proxmox_keys[ansible_facts.distribution_release].file }}"

moorage_proxmox_cluster: moorage
moorage_proxmox_primary: "{{ groups['proxmox'] | default(ansible_play_hosts_all) | first }}"
moorage_proxmox_storages: []

moorage_proxmox_tenant: ""
moorage_proxmox_setup_flags: {}
moorage_proxmox_setup_host: localhost
moorage_proxmox_setup_user: ""
moorage_proxmox_command: [moorage]
