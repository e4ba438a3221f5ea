---
- name: List the interfaces
  ansible.builtin.command:
    argv: [pvesh, get, "{{ moorage_proxmox_network_api }}", --output-format, json]
  register: moorage_proxmox_interfaces
  check_mode: false
  changed_when: false

- name: Look for changes that are not applied
  ansible.builtin.stat:
    path: /etc/network/interfaces.new
  register: moorage_proxmox_pending

# The list includes them, so it would not say what is in effect.
- name: Refuse to build on those
  ansible.builtin.assert:
    that: not moorage_proxmox_pending.stat.exists
    fail_msg: The host has pending network changes. Apply them, or discard them with `pvesh delete {{ moorage_proxmox_network_api }}`.
    quiet: true

- name: Make the bridge VLAN-aware
  vars:
    moorage_proxmox_listed: "{{ moorage_proxmox_interfaces.stdout | from_json }}"
    moorage_proxmox_found: "{{ moorage_proxmox_listed | selectattr('iface', '==', moorage_proxmox_bridge) | first | default({}) }}"
    moorage_proxmox_uplink: "{{ moorage_proxmox_listed | selectattr('iface', '==', moorage_proxmox_port) | first | default({}) }}"
  when: not moorage_proxmox_found.bridge_vlan_aware | default(0) | int
  block:
    - name: List the guests
      ansible.builtin.command:
        argv: [pvesh, get, /cluster/resources, --type, vm, --output-format, json]
      register: moorage_proxmox_guests
      check_mode: false
      changed_when: false

    - name: Refuse a change that could cut anything off
      ansible.builtin.assert:
        that: item.holds
        fail_msg: "{{ item.fix }}"
        quiet: true
      loop:
        - holds: "{{ moorage_proxmox_guests.stdout | from_json | selectattr('node', '==', ansible_facts.hostname) | list | length == 0 }}"
          fix: The host has guests. Make {{ moorage_proxmox_bridge }} a VLAN-aware bridge yourself, when they can do without it.
        - holds: >-
            {{ moorage_proxmox_found.type == 'bridge' and moorage_proxmox_found.method | default('') in ['static', 'manual'] if moorage_proxmox_found
               else moorage_proxmox_uplink.type | default('') == 'eth' and 'cidr6' not in moorage_proxmox_uplink }}
          fix: The host uses Open vSwitch, a bond, a VLAN, IPv6, or DHCP on its bridge. Make {{ moorage_proxmox_bridge }} a VLAN-aware bridge yourself.
      loop_control:
        label: "{{ item.fix }}"

    # An update that leaves an address out takes it away.
    - name: Change the bridge
      ansible.builtin.command:
        argv: >-
          {{ ['pvesh', 'set', moorage_proxmox_network_api ~ '/' ~ moorage_proxmox_bridge, '--type=bridge', '--bridge_vlan_aware=1']
             + (['--cidr=' ~ moorage_proxmox_found.cidr] if 'cidr' in moorage_proxmox_found else [])
             + (['--cidr6=' ~ moorage_proxmox_found.cidr6] if 'cidr6' in moorage_proxmox_found else []) }}
      when: moorage_proxmox_found | length > 0
      changed_when: true

    - name: Move the address from the port to a new bridge
      ansible.builtin.command:
        argv: "{{ item }}"
      loop:
        - [pvesh, set, "{{ moorage_proxmox_network_api }}/{{ moorage_proxmox_port }}", --type=eth, "--delete=cidr,gateway"]
        - - pvesh
          - create
          - "{{ moorage_proxmox_network_api }}"
          - --iface={{ moorage_proxmox_bridge }}
          - --type=bridge
          - --autostart=1
          - --bridge_ports={{ moorage_proxmox_port }}
          - --bridge_vlan_aware=1
          - --cidr={{ moorage_proxmox_address }}/{{ moorage_proxmox_prefix }}
          - --gateway={{ moorage_proxmox_gateway }}
      when: moorage_proxmox_found | length == 0
      changed_when: true

    - name: Apply the changes
      ansible.builtin.command:
        argv: [pvesh, set, "{{ moorage_proxmox_network_api }}"]
      changed_when: true
  rescue:
    - name: Discard what was not applied, which the next boot would apply
      ansible.builtin.file:
        path: /etc/network/interfaces.new
        state: absent

    - name: Stop
      ansible.builtin.fail:
        msg: The bridge was not changed. The task that failed above says why.
