- name: Set {{ rulith_setting }}
  ansible.builtin.command:
    argv: "{{ rulith_config + ['set', rulith_setting, '--json'] }}"
    stdin: "{{ rulith_settings[rulith_setting] | string }}"
    chdir: /
  when: not ansible_check_mode
  register: rulith_set
  changed_when: rulith_set.rc == 0 and (rulith_set.stdout | from_json).changed
  failed_when: false
  no_log: true

# no_log would hide the reason too, and Rulith's errors hold no secret.
- name: Report a refusal of {{ rulith_setting }}
  ansible.builtin.fail:
    msg: "{{ rulith_set.stderr | default('rulith config set did not run', true) }}"
  when: not ansible_check_mode and rulith_set.rc | default(1) != 0

# `config set` has no dry run. Before the first install this fails, which counts as a change.
- name: Compare {{ rulith_setting }}
  ansible.builtin.command:
    argv: "{{ rulith_config + ['get', rulith_setting, '--reveal'] }}"
    chdir: /
  when: ansible_check_mode
  check_mode: false
  register: rulith_get
  changed_when: rulith_get.rc != 0 or rulith_get.stdout != (rulith_settings[rulith_setting] | string).rstrip('\r\n')
  failed_when: false
  no_log: true
