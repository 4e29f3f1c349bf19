# present or absent.
rulith_state: present

# The account that runs the service. It must exist.
rulith_user: rulith

# Files on the control machine: the program for the host's platform and,
# unless the built-in release is wanted, an archive and its publisher's key.
rulith_program: ""
rulith_release: ""
rulith_key: ""

# More arguments of `rulith install`, such as [--sha256, HEX] or [--allow-downgrade].
rulith_install_args: []

# Settings of the default Agent, each agent.env.NAME or worker.env.NAME. Any may be a secret.
rulith_settings: {}

# With absent: erase settings, credentials and Adapters too.
rulith_purge: false
