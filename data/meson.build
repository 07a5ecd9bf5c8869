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
install_data('planbroker-session.pam', rename: 'planbroker-session',
             install_dir: system_sysconfdir / 'pam.d')
install_data('planbroker.needrestart', rename: 'planbroker.service', install_mode: 'rwxr-xr-x',
             install_dir: system_sysconfdir / 'needrestart' / 'restart.d')
install_data('planbroker.conf', install_dir: sysconfdir / 'planbroker')

foreach page : ['planctl.1', 'planbroker.conf.5', 'planbroker-plan.5', 'planbroker-programs.7',
                'planbrokerd.8']
  configure_file(input: 'man' / page + '.in', output: page, configuration: paths,
                 install_dir: prefix / get_option('mandir') / 'man' + page.split('.')[-1])
endforeach
subdir('completions')
install_data('planbroker.catalog', install_dir: system_prefix / 'lib' / 'systemd' / 'catalog')
install_data('request.schema.json', install_dir: datadir / 'planbroker')
install_data('examples/clients/busctl.sh', 'examples/clients/client.py',
             install_dir: docdir / 'examples' / 'clients')
install_subdir('examples/plans', install_dir: docdir / 'examples')
