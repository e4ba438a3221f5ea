---
- name: Take the host's name off loopback, where Proxmox cannot use it
  ansible.builtin.lineinfile:
    path: /etc/hosts
    regexp: '^127\.0\.1\.1\s'
    state: absent

- name: Give the host's name its address
  ansible.builtin.lineinfile:
    path: /etc/hosts
    regexp: '^{{ moorage_proxmox_address | regex_escape }}\s'
    line: "{{ [moorage_proxmox_address, ansible_facts.fqdn, ansible_facts.hostname] | reject('match', 'localhost') | unique | join(' ') }}"

- name: Add Proxmox's repository
  ansible.builtin.copy:
    dest: /etc/apt/sources.list.d/moorage-proxmox.sources
    mode: "0644"
    content: |
      Types: deb
      URIs: {{ moorage_proxmox_repository }}
      Suites: {{ ansible_facts.distribution_release }}
      Components: {{ moorage_proxmox_component }}
      Signed-By: {{ moorage_proxmox_keyring }}

- name: Install from it
  when: not ansible_check_mode
  block:
    - name: Fetch its key
      ansible.builtin.get_url:
        url: "{{ moorage_proxmox_key_url }}"
        checksum: "{{ moorage_proxmox_keys[ansible_facts.distribution_release].checksum }}"
        dest: "{{ moorage_proxmox_keyring }}"
        mode: "0644"

    - name: Upgrade to its versions of Debian's packages
      ansible.builtin.apt:
        update_cache: true
        upgrade: full

    - name: Install Proxmox's kernel
      ansible.builtin.apt:
        name: proxmox-default-kernel

    - name: Boot it, as the other packages need
      ansible.builtin.reboot:
      when: not ansible_facts.kernel.endswith('-pve')

    - name: Remove os-prober, which would put guests' disks into the boot menu
      ansible.builtin.apt:
        name: os-prober
        state: absent

    - name: Install Proxmox VE
      ansible.builtin.apt:
        name: [proxmox-ve, ifupdown2, chrony, open-iscsi, postfix]

    - name: Remove the subscribers' repository that came with it, which would make apt fail
      ansible.builtin.file:
        path: /etc/apt/sources.list.d/pve-enterprise.{{ item }}
        state: absent
      loop: [list, sources]

    - name: Discard the copy of the network's settings that ifupdown2 leaves pending
      ansible.builtin.file:
        path: /etc/network/interfaces.new
        state: absent
