# Nothing here knows of planbroker.
- hosts: all
  become: true
  gather_subset: [min]
  tasks:
    - ansible.builtin.file: {path: /srv/test/app, state: directory, owner: postgres, mode: "0750"}
    - ansible.builtin.copy:
        dest: /srv/test/app/conf
        content: "by {{ ansible_facts.user_id }}\n"
        mode: "0640"
      notify: restart
    - ansible.builtin.shell: id -un >/srv/test/app/who
      args: {creates: /srv/test/app/who}
      become_user: postgres
  handlers:
    - name: restart
      ansible.builtin.systemd: {name: systemd-timedated, state: restarted}
