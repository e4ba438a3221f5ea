---
- name: Add the storages, once for the cluster
  when: inventory_hostname == moorage_proxmox_primary
  block:
    - name: List the storages
      ansible.builtin.command:
        argv: [pvesh, get, /storage, --output-format, json]
      register: moorage_proxmox_existing
      check_mode: false
      changed_when: false

    - name: Add those that are missing
      ansible.builtin.command:
        argv: "{{ ['pvesm', 'add', item.type, item.id] + item.options | default({}) | dictsort | map('join', '=') | map('regex_replace', '^', '--') | list }}"
      loop: "{{ moorage_proxmox_storages }}"
      loop_control:
        label: "{{ item.id }}"
      when: item.id not in moorage_proxmox_existing.stdout | from_json | map(attribute='storage')
      no_log: "{{ 'password' in item.options | default({}) }}"
      changed_when: true
