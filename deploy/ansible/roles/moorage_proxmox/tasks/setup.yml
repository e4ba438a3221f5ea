---
- name: List Proxmox's users
  ansible.builtin.command:
    argv: [pvesh, get, /access/users, --output-format, json]
  register: moorage_proxmox_users
  when: inventory_hostname == moorage_proxmox_primary and moorage_proxmox_tenant != ''
  check_mode: false
  changed_when: false

# The tenant's user is made after all that setup itself makes.
- name: Connect Moorage
  when:
    - moorage_proxmox_users is not skipped and not ansible_check_mode
    - ('moorage-tenant-' ~ moorage_proxmox_tenant ~ '@pve') not in moorage_proxmox_users.stdout | from_json | map(attribute='userid')
  block:
    - name: Read the cluster's certificate authority
      ansible.builtin.slurp:
        src: /etc/pve/pve-root-ca.pem
      register: moorage_proxmox_ca

    - name: Make a token that lasts an hour
      ansible.builtin.shell:
        cmd: >-
          pveum user token remove root@pam {{ moorage_proxmox_token }} >/dev/null 2>&1;
          pveum user token add root@pam {{ moorage_proxmox_token }} --privsep=0 --expire=$(($(date +%s) + 3600)) --output-format=json
      register: moorage_proxmox_secret
      no_log: true
      changed_when: true

    # The secret goes by stdin: a task's environment shows in the list of processes.
    - name: Run moorage setup
      vars:
        moorage_proxmox_urls: "{{ ansible_play_hosts_all | map('extract', hostvars, 'moorage_proxmox_link') | join(',') }}"
        moorage_proxmox_flags: >-
          {{ {'url': moorage_proxmox_urls, 'token': 'root@pam!' ~ moorage_proxmox_token, 'ca-file': '/dev/stdin',
              'tenant': moorage_proxmox_tenant, 'bridge': moorage_proxmox_bridge} | combine(moorage_proxmox_setup_flags) }}
      ansible.builtin.command:
        argv: >-
          {{ ['sh', '-c', 'read -r PROXMOX_SECRET; export PROXMOX_SECRET; exec "$@"', 'sh'] + moorage_proxmox_command + ['setup', '--yes']
             + moorage_proxmox_flags | dictsort | map('join', '=') | map('regex_replace', '^', '--') | list }}
        stdin: |
          {{ (moorage_proxmox_secret.stdout | from_json).value }}
          {{ moorage_proxmox_ca.content | b64decode }}
        expand_argument_vars: false
      delegate_to: "{{ moorage_proxmox_setup_host }}"
      become: "{{ moorage_proxmox_setup_user != '' }}"
      become_user: "{{ moorage_proxmox_setup_user | default('root', true) }}"
      register: moorage_proxmox_setup
      no_log: true
      failed_when: false
      changed_when: true

    - name: Show why it failed
      ansible.builtin.assert:
        that: moorage_proxmox_setup.rc == 0
        fail_msg: "{{ moorage_proxmox_setup.stderr }}"
        quiet: true
  always:
    - name: Remove the token
      ansible.builtin.command:
        argv: [pveum, user, token, remove, root@pam, "{{ moorage_proxmox_token }}"]
      changed_when: true
