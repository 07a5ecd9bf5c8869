planctl_sources += files('answer.c', 'protocol.c', 'server.c', 'tools.c', 'work.c')

# The part without I/O, for the unit tests and the fuzzer.
mcp_protocol = declare_dependency(
  link_with: static_library(
    'mcp', 'protocol.c', 'tools.c', '../directory.c', '../document.c', '../input.c',
    dependencies: shell_compiler, build_by_default: false,
  ),
  dependencies: shell_compiler,
)
