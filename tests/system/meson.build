# NAME builds test-NAME.c against the harness; tools/test gives each a machine of its own. An entry
# may add 'sources', 'dependencies' and 'marks'. These marks say what a program needs:
#   qemu       cgroup controllers, or a clock of its own
#   package    the Debian package, even with --quick
#   installs   what tests/packaging/build makes; it runs only with --full
#   released   the last release's package; it runs only with --full, and not with sudo-rs
#   desktops   GNOME Shell and KDE's agent; it runs only with --full
#   agents     the agents' own npm packages; it runs only with --full, and not on Debian 12
#   window     planbroker-review; it does not run where that cannot be built
#   slow       time; it runs only with --full
# These say where else than on Debian 13 it runs without --full, if it is quick enough for that:
#   release    on Debian 12, since it depends on the version of polkit, systemd, PAM or the like
#   rust       with sudo-rs and the Rust coreutils, since it depends on sudo or coreutils
system_tests = {
  'accounts': {'marks': 'release rust'},
  'advice': {'sources': '../unit/advice.c'},
  'agents': {'sources': 'scripted-model.c', 'marks': 'agents'},
  'ansible': {},
  'atomic': {},
  'audit-command': {},
  'builtins': {'marks': 'rust'},
  'busctl': {'marks': 'release'},
  'clock': {'marks': 'qemu slow'},
  'command-line': {},
  'console': {},
  'copies': {},
  'crashes': {},
  'day': {},
  'details': {'dependencies': [plan, polkit], 'marks': 'release'},
  'dialog': {'marks': 'release'},
  'diffs': {},
  'directories': {},
  'docs': {},
  'doctor': {'marks': 'release rust'},
  'environment': {'marks': 'release rust'},
  'escalator': {'marks': 'release rust'},
  'exact-rules': {'marks': 'release'},
  'example-rules': {'marks': 'release'},
  'exit': {},
  'faults': {},
  'full-disk': {},
  'gnome': {'marks': 'desktops'},
  'grants': {},
  'groups': {},
  'harness': {},
  'help': {},
  'history': {},
  'inheritance': {'marks': 'release rust'},
  'input': {},
  'inspect': {'dependencies': plan},
  'installs': {'marks': 'installs'},
  'journal': {'marks': 'release'},
  'kde': {'marks': 'desktops'},
  'kills': {'marks': 'slow'},
  'later': {},
  'later-clients': {'marks': 'release'},
  'lifetime': {'marks': 'rust'},
  'limits': {'marks': 'qemu slow'},
  'locked-pipes': {},
  'lockout': {'marks': 'release'},
  'long-jobs': {},
  'manual': {'dependencies': plan},
  'mcp': {},
  'nested': {},
  'notify': {},
  'ops': {'marks': 'rust'},
  'other-clients': {'dependencies': plan},
  'package': {'marks': 'package release rust'},
  'paths': {},
  'policy': {'marks': 'release'},
  'programs': {},
  'properties': {'sources': 'random-plan.c'},
  'question': {'marks': 'release'},
  'reboot': {},
  'recipes': {},
  'remote': {},
  'requests': {},
  'restarts': {'marks': 'release'},
  'retry': {},
  'run': {'marks': 'release rust'},
  'sandbox': {'marks': 'release rust'},
  'scripts': {'marks': 'rust'},
  'secrets': {},
  'session': {'marks': 'release'},
  'setup': {},
  'shell-differential': {'sources': ['flow-generator.c', 'script-generator.c']},
  'shortages': {},
  'soak': {'marks': 'slow'},
  'store': {},
  'stream': {'marks': 'release rust'},
  'sudo': {'marks': 'release rust'},
  'sudo-differential': {'sources': 'sudo-cases.c'},
  'sudoedit': {},
  'task': {},
  'terminal': {'marks': 'release rust'},
  'translation': {},
  'tree-differential': {'sources': 'tree-generator.c'},
  'undo': {},
  'upgrade': {'marks': 'package released'},
  'user-namespace': {'marks': 'release'},
  'users': {'dependencies': libsystemd},
  'values': {},
  'watch': {},
  'window': {'sources': 'window-story.c', 'marks': 'window'},
  'window-answers': {'marks': 'window'},
  'window-gnome': {'sources': 'window-story.c', 'marks': 'window desktops'},
  'window-notices': {'marks': 'window'},
  'withdrawal': {'marks': 'release'},
  'workspace': {},
  'write-file': {},
}

# NAME builds NAME.c, a program for tests to run. The machine has it in /opt/tests/bin.
test_programs = {
  'gate': {},
  'interrupt-at': {'dependencies': libseccomp},
  'keep-swapping': {},
  'lock-pipe': {},
  'one-file-fs': {},
  'probe': {'dependencies': glib},
  'try-calls': {},
  'with-listener': {'dependencies': libseccomp},
}

# With it, all that more than one program uses.
harness = declare_dependency(
  link_with: static_library(
    'harness', 'harness.c', 'harness-bus.c', 'harness-json.c', 'harness-process.c',
    'harness-system.c', 'changing.c', 'client.c',
    'confinement.c', 'desktop.c', 'dialog-cases.c', 'fault.c',
    'model.c', 'page.c', 'repeat.c', 'reviewing.c', 'widgets.c',
    include_directories: includes, dependencies: [gio, json_glib, polkit, libsystemd],
    c_args: test_args,
  ),
  include_directories: includes,
  dependencies: [gio, json_glib],
)

lines = []
foreach name, extra : system_tests
  program = executable('test-' + name, 'test-' + name + '.c', extra.get('sources', []),
                       dependencies: [harness, extra.get('dependencies', [])], c_args: test_args)
  release_tests += extra.get('marks', '').contains('release') ? [program] : []
  if adwaita.found() or not extra.get('marks', '').contains('window')
    lines += name + ' ' + extra.get('marks', '')
  endif
endforeach
configure_file(output: 'list', command: ['echo', '\n'.join(lines)], capture: true)

foreach name, extra : test_programs
  release_tests += executable(name, name + '.c', extra.get('sources', []),
                              include_directories: includes,
                              dependencies: extra.get('dependencies', []))
endforeach
executable('pictures', 'pictures.c', dependencies: harness, c_args: test_args)
release_tests += shared_module('drawn-text', 'drawn-text.c', name_prefix: '', dependencies: glib,
                               override_options: ['b_sanitize=none'])
