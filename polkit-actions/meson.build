install_data('org.planbroker.policy', install_dir: system_datadir / 'polkit-1' / 'actions')
configure_file(
  input: '50-planbroker.rules.in', output: '50-planbroker.rules', configuration: paths,
  install_dir: system_datadir / 'polkit-1' / 'rules.d',
)
install_data('zz-planbroker-inspect.rules', install_dir: system_datadir / 'polkit-1' / 'rules.d')
install_subdir('examples', install_dir: docdir / 'examples' / 'rules', strip_directory: true)
