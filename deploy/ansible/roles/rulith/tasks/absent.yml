- name: Look for a system install
  ansible.builtin.stat:
    path: "{{ rulith_installed }}"
    get_checksum: false
  register: rulith_found

- name: Uninstall
  ansible.builtin.command:
    argv: >-
      {{ [rulith_installed, 'uninstall', '--yes', '--json']
         + (['--purge'] if rulith_purge | bool else []) + rulith_dry_run }}
  when: rulith_found.stat.exists
  check_mode: false
  register: rulith_uninstall
  changed_when: (rulith_uninstall.stdout | default('{}', true) | from_json).changed | default(false)
