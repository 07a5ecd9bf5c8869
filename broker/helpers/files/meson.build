file_helper = executable(
  'file-helper',
  'batch.c', 'census.c', 'change.c', 'glob.c', 'item.c', 'list.c', 'main.c', 'mismatch.c',
  'publish.c', 'text-file.c', 'tree.c', 'value.c', 'workspace.c', 'zip.c',
  dependencies: [common, libarchive],
  install: true,
  install_dir: pkglibexecdir,
)
