shell_world = declare_dependency(
  link_with: static_library('shell-world', 'shell-world.c', dependencies: shell_compiler),
  dependencies: shell_compiler,
)

unit_support = declare_dependency(
  link_with: static_library(
    'unit-support', 'plans.c', 'private-root.c', 'read-back.c', 'scratch.c',
    '../system/harness-json.c', '../system/random-plan.c', '../system/repeat.c',
    dependencies: plan,
  ),
  dependencies: [plan, common],
)

# The parts of the daemon that need no bus, taken alone so that tools/fuzz compiles no more.
daemon_parts = declare_dependency(
  link_with: static_library('daemon-parts', objects: broker_library.extract_objects(
    'config/config.c', 'job/phase.c', 'spawn/channel.c', 'spawn/escalator.c', 'store/entry.c',
    'store/disk.c', 'store/output.c', 'store/record.c', 'store/store.c', 'store/copies.c',
    'store/deltas.c', 'store/inventory.c',
  )),
  dependencies: [plan, common],
)

# The same for the part of the MCP server that does no I/O.
mcp_protocol = declare_dependency(
  link_with: static_library('mcp-protocol', objects: client_library.extract_objects(
    'mcp/protocol.c', 'mcp/screen.c', 'mcp/tools.c',
    'request/directory.c', 'request/document.c', 'request/filter.c', 'request/input.c',
  )),
  dependencies: [shell_compiler, common],
)

# NAME builds test-NAME.c against the plan library. An entry may add 'sources' and 'dependencies'.
unit_tests = {
  'bounds': {},
  'catalogue': {},
  'compile': {},
  'config': {'dependencies': [daemon_parts]},
  'copies-file': {'dependencies': [daemon_parts]},
  'job-store': {'dependencies': [daemon_parts]},
  'dialog-text': {},
  'expressions': {},
  'filling': {},
  'keep': {'dependencies': [mcp_protocol]},
  'layout': {},
  'matches': {},
  'opaque': {},
  'output': {'dependencies': [daemon_parts]},
  'phase': {'dependencies': [daemon_parts]},
  'record': {'dependencies': [daemon_parts]},
  'render': {},
  'request': {},
  'rows': {},
  'scan': {},
  'walk': {},
  'wire': {},
  'supply': {'dependencies': [client]},
  'view': {'dependencies': [client]},
  'mcp-protocol': {'dependencies': [mcp_protocol]},
  'shell': {'dependencies': [shell_world]},
  'shell-advice': {'sources': 'advice.c', 'dependencies': [shell_world]},
  'shell-changes': {'dependencies': [shell_world]},
  'shell-values': {'dependencies': [shell_world]},
}

foreach name, extra : unit_tests
  program = executable('test-' + name, 'test-' + name + '.c', extra.get('sources', []),
                       dependencies: [extra.get('dependencies', []), unit_support],
                       c_args: test_args)
  release_tests += program
  test(
    name, program,
    env: {'G_TEST_SRCDIR': meson.current_source_dir(), 'G_TEST_BUILDDIR': meson.current_build_dir()},
    protocol: 'tap', suite: 'unit', timeout: 300,
  )
endforeach
