- name: Look for a system install
  ansible.builtin.stat:
    path: "{{ rulith_installed }}"
    get_checksum: false
  register: rulith_found

- name: Look for one that has lost its program
  ansible.builtin.stat:
    path: "{{ rulith_record }}"
    get_checksum: false
  when: not rulith_found.stat.exists
  register: rulith_damaged

- name: Refuse to call that absent
  ansible.builtin.fail:
    msg: Rulith is installed, but its program is gone. Repair it with rulith_state=present, then remove it.
  when: rulith_damaged.stat.exists | default(false)

- name: Uninstall
  ansible.builtin.command:
    argv: >-
      {{ [rulith_installed, 'uninstall', '--yes', '--json']
         + (['--purge'] if rulith_purge | bool else []) + rulith_dry_run }}
  when: rulith_found.stat.exists
  check_mode: false
  register: rulith_uninstall
  changed_when: (rulith_uninstall.stdout | default('{}', true) | from_json).changed | default(false)
