# NAME builds test-NAME.c against the harness; tools/test gives each a machine of its own. An entry
# may add 'sources' and 'dependencies', and set one of these:
#   'qemu'      it needs cgroup controllers
#   'package'   it needs the Debian package, even with --quick
#   'full'      it needs what tests/packaging/build makes, and runs only with --full
#   'slow'      it runs only with --full
system_tests = {
  'accounts': {},
  'audit-command': {'sources': 'client.c'},
  'busctl': {},
  'clock': {'sources': 'fault.c', 'qemu': true},
  'console': {'sources': 'client.c'},
  'crashes': {'sources': 'fault.c'},
  'dialog': {'sources': 'desktop.c'},
  'docs': {'sources': 'page.c'},
  'doctor': {'sources': 'client.c'},
  'environment': {},
  'example-rules': {'sources': 'client.c'},
  'faults': {'sources': 'fault.c'},
  'harness': {},
  'help': {'sources': 'client.c'},
  'installs': {'full': true},
  'journal': {},
  'lifetime': {},
  'limits': {'sources': 'confinement.c', 'qemu': true},
  'long-jobs': {'sources': 'client.c'},
  'manual': {'sources': 'page.c'},
  'mcp': {'sources': 'client.c'},
  'ops': {},
  'other-clients': {'dependencies': plan},
  'package': {'package': true},
  'paths': {},
  'policy': {},
  'properties': {'sources': 'random-plan.c'},
  'question': {},
  'reboot': {},
  'remote': {'sources': 'client.c'},
  'requests': {},
  'run': {'sources': 'client.c'},
  'sandbox': {'sources': 'confinement.c'},
  'scripts': {},
  'shell-differential': {'sources': ['script-generator.c']},
  'shortages': {'sources': 'fault.c'},
  'soak': {'sources': 'fault.c', 'slow': true},
  'store': {},
  'sudo': {},
  'users': {'dependencies': libsystemd},
  'workspace': {'sources': 'confinement.c'},
  'write-file': {'sources': 'confinement.c'},
}

# NAME builds NAME.c, a program for tests to run. The machine has it in /opt/tests/bin.
test_programs = {
  'gate': {},
  'probe': {'dependencies': glib},
  'interrupt-at': {'dependencies': libseccomp},
  'keep-swapping': {},
  'try-calls': {},
}

harness = declare_dependency(
  link_with: static_library(
    'harness', 'harness.c', 'harness-bus.c', 'harness-json.c', 'harness-process.c',
    'harness-system.c',
    include_directories: includes, dependencies: [gio, json_glib, polkit, libsystemd],
  ),
  include_directories: includes,
  dependencies: [gio, json_glib],
)

lines = []
foreach name, extra : system_tests
  executable('test-' + name, 'test-' + name + '.c', extra.get('sources', []),
             dependencies: [harness, extra.get('dependencies', [])])
  line = name
  foreach need : ['qemu', 'package', 'full', 'slow']
    line += extra.get(need, false) ? ' ' + need : ''
  endforeach
  lines += line
endforeach
configure_file(output: 'list', command: ['echo', '\n'.join(lines)], capture: true)

foreach name, extra : test_programs
  executable(name, name + '.c', extra.get('sources', []), include_directories: includes,
             dependencies: extra.get('dependencies', []))
endforeach
shared_module('drawn-text', 'drawn-text.c', name_prefix: '', dependencies: glib,
              override_options: ['b_sanitize=none'])
