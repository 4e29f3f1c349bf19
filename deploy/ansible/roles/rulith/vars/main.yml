rulith_installed: /opt/rulith/bin/rulith
rulith_record: /opt/rulith/install.json
# Rulith records where a release came from, so this is the same on every run.
rulith_staging: /var/cache/rulith-ansible
rulith_dry_run: "{{ ['--dry-run'] if ansible_check_mode else [] }}"
rulith_config: [runuser, --user, "{{ rulith_user }}", --, "{{ rulith_installed }}", config]
