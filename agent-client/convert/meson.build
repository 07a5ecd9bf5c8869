planctl_sources += files('convert.c', 'sudo-proxy.c')
