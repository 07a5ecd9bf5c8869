import('i18n').merge_file(
  input: 'org.planbroker.policy.in', output: 'org.planbroker.policy',
  po_dir: '../po', data_dirs: '../po',
  install: true, install_dir: system_datadir / 'polkit-1' / 'actions',
)
configure_file(
  input: '50-planbroker.rules.in', output: '50-planbroker.rules', configuration: paths,
  install_dir: system_datadir / 'polkit-1' / 'rules.d',
)
install_data('zz-planbroker-inspect.rules', install_dir: system_datadir / 'polkit-1' / 'rules.d')
install_subdir('examples', install_dir: docdir / 'examples' / 'rules', strip_directory: true)
