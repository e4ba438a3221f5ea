---
- name: Check the host and the settings
  ansible.builtin.assert:
    that: item.holds
    fail_msg: "{{ item.fix }}"
    quiet: true
  loop:
    - holds: "{{ ansible_facts.distribution == 'Debian' and ansible_facts.distribution_release in moorage_proxmox_keys }}"
      fix: Proxmox VE needs Debian 12 or 13.
    - holds: "{{ moorage_proxmox_cluster is match('^[a-zA-Z0-9]([a-zA-Z0-9-]{0,13}[a-zA-Z0-9])?$') }}"
      fix: Set moorage_proxmox_cluster to at most 15 letters, digits and hyphens.
    - holds: "{{ moorage_proxmox_primary in ansible_play_hosts_all }}"
      fix: The other hosts join moorage_proxmox_primary, so include it in this run.
    - holds: "{{ moorage_proxmox_tenant == '' or 'addresses' in moorage_proxmox_setup_flags }}"
      fix: Give the tenant a range of addresses in moorage_proxmox_setup_flags.addresses.
  loop_control:
    label: "{{ item.fix }}"

- name: Look for Proxmox VE
  ansible.builtin.command:
    argv: [dpkg-query, --show, "--showformat=${db:Status-Status}", proxmox-ve]
    expand_argument_vars: false
  register: moorage_proxmox_package
  check_mode: false
  changed_when: false
  failed_when: false

- name: Install Proxmox VE
  ansible.builtin.include_tasks: packages.yml
  when: moorage_proxmox_package.stdout != 'installed'

# A check of a bare host cannot ask programs that it has not installed.
- name: Configure Proxmox VE
  ansible.builtin.include_tasks: "{{ moorage_proxmox_part }}.yml"
  loop: [network, cluster, storage, setup]
  loop_control:
    loop_var: moorage_proxmox_part
  when: moorage_proxmox_package.stdout == 'installed' or not ansible_check_mode
