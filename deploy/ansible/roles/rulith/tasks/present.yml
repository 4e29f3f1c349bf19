# A dry run needs the files too. They are gone afterwards, so only Rulith says what changed.
- name: Install from staged files
  check_mode: false
  block:
    - name: Make the staging folder
      ansible.builtin.file:
        path: "{{ rulith_staging }}"
        state: directory
        owner: root
        mode: "0755"
      changed_when: false

    - name: Stage the files
      ansible.builtin.copy:
        src: "{{ item.src }}"
        dest: "{{ rulith_staging }}/{{ item.name }}"
        mode: "{{ item.mode }}"
      loop:
        - { name: rulith, src: "{{ rulith_program }}", mode: "0755" }
        - { name: release, src: "{{ rulith_release }}", mode: "0600" }
        - { name: publisher.pub, src: "{{ rulith_key }}", mode: "0600" }
      when: item.src | length > 0
      changed_when: false
      diff: false

    - name: Install, upgrade or repair
      ansible.builtin.command:
        argv: >-
          {{ [rulith_staging ~ '/rulith', 'install', '--system', '--user', rulith_user, '--yes', '--json']
             + ([rulith_staging ~ '/release'] if rulith_release else [])
             + (['--key', rulith_staging ~ '/publisher.pub'] if rulith_key else [])
             + rulith_install_args + rulith_dry_run }}
      register: rulith_install
      changed_when: (rulith_install.stdout | default('{}', true) | from_json).changed | default(false)
  always:
    - name: Remove the staging folder
      ansible.builtin.file:
        path: "{{ rulith_staging }}"
        state: absent
      changed_when: false

- name: Show Rulith's warnings
  ansible.builtin.debug:
    var: rulith_install.stderr_lines
  when: rulith_install.stderr | length > 0

- name: Apply the settings
  ansible.builtin.include_tasks: setting.yml
  loop: "{{ rulith_settings | list }}"
  loop_control:
    loop_var: rulith_setting
