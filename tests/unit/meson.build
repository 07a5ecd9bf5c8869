# NAME builds test-NAME.c against the plan library. An entry may add 'sources' and 'dependencies'.
unit_tests = {
  'view': {'sources': files('../../agent-client/member.c', '../../agent-client/report.c',
                            '../../agent-client/view.c')},
  'mcp-protocol': {'dependencies': [mcp_protocol]},
  'shell': {'sources': ['shell-world.c'], 'dependencies': [shell_compiler]},
}

foreach name, extra : unit_tests
  test(
    name,
    executable('test-' + name, 'test-' + name + '.c', extra.get('sources', []),
               dependencies: [plan, common, extra.get('dependencies', [])]),
    env: {'G_TEST_SRCDIR': meson.current_source_dir(), 'G_TEST_BUILDDIR': meson.current_build_dir()},
    protocol: 'tap', suite: 'unit', timeout: 300,
  )
endforeach
