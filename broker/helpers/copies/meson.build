copy_helper = executable(
  'copy-helper', 'attributes.c', 'look.c', 'main.c', 'restore.c', '../files/publish.c',
  dependencies: common, install: true, install_dir: pkglibexecdir,
)
