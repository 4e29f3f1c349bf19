- name: Rulith as a system service
  hosts: all
  become: true
  gather_facts: false
  vars:
    # Otherwise each task's arguments, secrets included, pass through a file on the host.
    ansible_pipelining: true
  roles: [rulith]
