planctl_sources += files('answer.c', 'protocol.c', 'server.c', 'tools.c', 'work.c')
