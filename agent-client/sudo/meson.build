planctl_sources += files('stand-in.c')

install_symlink('sudo', install_dir: pkglibexecdir / 'shim', pointing_to: bindir / 'planctl')
