---
- name: Read the cluster's state
  ansible.builtin.command:
    argv: [pvesh, get, /cluster/status, --output-format, json]
  register: moorage_proxmox_status
  check_mode: false
  changed_when: false

- name: Note which cluster the host is in
  ansible.builtin.set_fact:
    moorage_proxmox_member_of: >-
      {{ moorage_proxmox_status.stdout | from_json | selectattr('type', '==', 'cluster') | map(attribute='name') | first | default('') }}
    moorage_proxmox_link: "{{ moorage_proxmox_address }}"

- name: Refuse a member of another cluster
  ansible.builtin.assert:
    that: moorage_proxmox_member_of in ['', moorage_proxmox_cluster]
    fail_msg: The host is in the cluster {{ moorage_proxmox_member_of }}. If that is the one you mean, set moorage_proxmox_cluster to it.
    quiet: true

- name: Refuse to make a second cluster
  ansible.builtin.assert:
    that: moorage_proxmox_member_of == '' or hostvars[moorage_proxmox_primary].moorage_proxmox_member_of != ''
    fail_msg: The cluster exists without {{ moorage_proxmox_primary }}. Set moorage_proxmox_primary to one of its members.
    quiet: true

- name: Create the cluster
  ansible.builtin.command:
    argv: [pvecm, create, "{{ moorage_proxmox_cluster }}", "--link0={{ moorage_proxmox_address }}"]
  when: moorage_proxmox_member_of == '' and inventory_hostname == moorage_proxmox_primary
  changed_when: true

# Over SSH, because the other way takes root's password on a command line.
- name: Join the cluster
  vars:
    moorage_proxmox_first: "{{ hostvars[moorage_proxmox_primary] }}"
  when: moorage_proxmox_member_of == '' and inventory_hostname != moorage_proxmox_primary
  throttle: 1
  block:
    - name: Read root's public key
      ansible.builtin.slurp:
        src: /root/.ssh/id_rsa.pub
      register: moorage_proxmox_key

    # The cluster's file system refuses the changes of mode that Ansible's own modules make.
    - name: Let it in to the first host
      ansible.builtin.shell:
        cmd: grep -qxF -- "$KEY" /etc/pve/priv/authorized_keys || printf '%s\n' "$KEY" >>/etc/pve/priv/authorized_keys
      environment:
        KEY: "{{ moorage_proxmox_key.content | b64decode | trim }}"
      delegate_to: "{{ moorage_proxmox_primary }}"
      changed_when: true

    - name: Trust the first host's key
      ansible.builtin.lineinfile:
        path: /root/.ssh/known_hosts
        line: "{{ moorage_proxmox_first.moorage_proxmox_link }} ssh-ed25519 {{ moorage_proxmox_first.ansible_facts.ssh_host_key_ed25519_public }}"
        create: true
        mode: "0600"

    # It fails while the first host has no quorum, as just after another has joined.
    - name: Add the host
      ansible.builtin.command:
        argv: [pvecm, add, "{{ moorage_proxmox_first.moorage_proxmox_link }}", --use_ssh=1, "--link0={{ moorage_proxmox_address }}"]
      register: moorage_proxmox_added
      until: moorage_proxmox_added is not failed
      retries: 5
      delay: 10
      changed_when: true
