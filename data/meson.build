configure_file(
  input: 'planbroker.service.in', output: 'planbroker.service', configuration: paths,
  install_dir: system_prefix / 'lib' / 'systemd' / 'system',
)
configure_file(
  input: 'planbroker.sudoers.in', output: 'planbroker', configuration: paths,
  install_dir: system_sysconfdir / 'sudoers.d', install_mode: 'r--r-----',
)
install_data('planbroker.sysusers', rename: 'planbroker.conf',
             install_dir: system_prefix / 'lib' / 'sysusers.d')
install_data('planbroker.pam.' + get_option('pam_stack'), rename: 'planbroker',
             install_dir: system_sysconfdir / 'pam.d')
install_data('planbroker.conf', install_dir: sysconfdir / 'planbroker')

configure_file(input: 'man/planctl.1.in', output: 'planctl.1', configuration: paths,
               install_dir: prefix / get_option('mandir') / 'man1')
subdir('completions')
install_data('planbroker.catalog', install_dir: system_prefix / 'lib' / 'systemd' / 'catalog')
install_data('request.schema.json', install_dir: datadir / 'planbroker')
install_data('examples/clients/busctl.sh', 'examples/clients/client.py',
             install_dir: docdir / 'examples' / 'clients')
