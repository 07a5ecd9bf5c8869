sandbox_helper = executable(
  'sandbox-helper',
  'filter.c', 'init.c', 'input.c', 'layout.c', 'main.c', 'modes.c',
  dependencies: [common, libseccomp],
  install: true,
  install_dir: pkglibexecdir,
)
