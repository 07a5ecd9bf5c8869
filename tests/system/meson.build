desktop = ['desktop.c', 'dialog-cases.c', 'repeat.c', 'widgets.c']

# NAME builds test-NAME.c against the harness; tools/test gives each a machine of its own. An entry
# may add 'sources', 'dependencies' and 'marks'. These marks say what a program needs:
#   qemu       cgroup controllers, or a clock of its own
#   package    the Debian package, even with --quick
#   installs   what tests/packaging/build makes; it runs only with --full
#   desktops   GNOME Shell and KDE's agent; it runs only with --full
#   slow       time; it runs only with --full
# These say where else than on Debian 13 it runs without --full:
#   release    on Debian 12, since it depends on the version of polkit, systemd, PAM or the like
#   rust       with sudo-rs and the Rust coreutils, since it depends on sudo or coreutils
system_tests = {
  'accounts': {'marks': 'release rust'},
  'audit-command': {'sources': 'client.c'},
  'builtins': {'marks': 'release rust'},
  'busctl': {'marks': 'release'},
  'clock': {'sources': 'fault.c', 'marks': 'qemu slow'},
  'command-line': {'sources': 'client.c'},
  'console': {'sources': 'client.c'},
  'crashes': {'sources': 'fault.c'},
  'details': {'dependencies': [plan, polkit], 'marks': 'release'},
  'dialog': {'sources': desktop, 'marks': 'release'},
  'directories': {},
  'docs': {'sources': 'page.c'},
  'doctor': {'sources': 'client.c', 'marks': 'release rust'},
  'environment': {'marks': 'release rust'},
  'escalator': {'marks': 'release rust'},
  'example-rules': {'sources': 'client.c', 'marks': 'release'},
  'exit': {},
  'faults': {'sources': 'fault.c'},
  'full-disk': {'sources': 'fault.c'},
  'gnome': {'sources': desktop, 'marks': 'desktops'},
  'harness': {},
  'help': {'sources': 'client.c'},
  'inheritance': {'marks': 'release rust'},
  'input': {'sources': ['client.c', 'fault.c']},
  'installs': {'marks': 'installs'},
  'journal': {'marks': 'release'},
  'kde': {'sources': desktop, 'marks': 'desktops'},
  'later': {},
  'lifetime': {'marks': 'rust'},
  'limits': {'sources': 'confinement.c', 'marks': 'qemu'},
  'lockout': {'sources': 'client.c', 'marks': 'release'},
  'long-jobs': {'sources': 'client.c'},
  'manual': {'sources': 'page.c', 'dependencies': plan},
  'mcp': {'sources': 'client.c'},
  'ops': {'marks': 'rust'},
  'other-clients': {'dependencies': plan},
  'package': {'marks': 'package release rust'},
  'paths': {},
  'policy': {'marks': 'release'},
  'programs': {'sources': 'repeat.c'},
  'properties': {'sources': 'random-plan.c'},
  'question': {'marks': 'release'},
  'reboot': {},
  'recipes': {},
  'remote': {'sources': 'client.c'},
  'requests': {},
  'restarts': {'sources': 'fault.c', 'marks': 'release'},
  'run': {'sources': 'client.c', 'marks': 'release rust'},
  'sandbox': {'sources': 'confinement.c', 'marks': 'release rust'},
  'scripts': {'marks': 'rust'},
  'secrets': {},
  'shell-differential': {'sources': ['flow-generator.c', 'script-generator.c'], 'marks': 'rust'},
  'shortages': {'sources': 'fault.c'},
  'soak': {'sources': 'fault.c', 'marks': 'slow'},
  'store': {'sources': 'fault.c'},
  'stream': {'sources': 'fault.c', 'marks': 'release rust'},
  'sudo': {'marks': 'release rust'},
  'sudo-differential': {'sources': ['page.c', 'sudo-cases.c']},
  'tree-differential': {'sources': 'tree-generator.c'},
  'user-namespace': {'sources': 'client.c', 'marks': 'release'},
  'users': {'dependencies': libsystemd},
  'values': {},
  'watch': {'sources': 'client.c'},
  'withdrawal': {'sources': 'client.c', 'marks': 'release'},
  'workspace': {'sources': 'confinement.c'},
  'write-file': {'sources': 'confinement.c'},
}

# NAME builds NAME.c, a program for tests to run. The machine has it in /opt/tests/bin.
test_programs = {
  'gate': {},
  'interrupt-at': {'dependencies': libseccomp},
  'keep-swapping': {},
  'one-file-fs': {},
  'probe': {'dependencies': glib},
  'try-calls': {},
  'with-listener': {'dependencies': libseccomp},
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
  lines += name + ' ' + extra.get('marks', '')
endforeach
configure_file(output: 'list', command: ['echo', '\n'.join(lines)], capture: true)

foreach name, extra : test_programs
  executable(name, name + '.c', extra.get('sources', []), include_directories: includes,
             dependencies: extra.get('dependencies', []))
endforeach
shared_module('drawn-text', 'drawn-text.c', name_prefix: '', dependencies: glib,
              override_options: ['b_sanitize=none'])
