# Where one value names an undefined variable, Ansible's error quotes them all.
- name: Read the settings
  block:
    - name: Expand the settings
      ansible.builtin.assert:
        quiet: true
        that:
          - rulith_settings is mapping
          # These would be stored as Python spells them: None for a blank, False for off, 1.1 for 1.10.
          - >-
            rulith_settings.values() | map('type_debug')
            | intersect(['NoneType', 'bool', 'float', 'list', 'dict', 'AnsibleSequence', 'AnsibleMapping']) == []
      no_log: true
  rescue:
    - name: Refuse the settings
      ansible.builtin.fail:
        msg: >-
          rulith_settings must be a mapping, and each variable that it names must be defined.
          Quote each value that is not text or a whole number, such as off or 1.10, and leave none blank.
          Mark a value with !unsafe if it holds braces of its own.

- name: Check the variables
  ansible.builtin.assert:
    quiet: true
    that:
      - rulith_state in ['present', 'absent']
      - rulith_state == 'absent' or rulith_program | length > 0
      # Other settings read back in another form, so check mode could not compare them.
      - rulith_settings | reject('match', '(agent|worker)[.]env[.]') | list == []
    fail_msg: >-
      rulith_state must be present or absent, present needs rulith_program,
      and each key of rulith_settings must start with agent.env. or worker.env.

- name: Make Rulith {{ rulith_state }}
  ansible.builtin.include_tasks: "{{ rulith_state }}.yml"
