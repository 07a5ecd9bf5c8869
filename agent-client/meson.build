planctl_sources = files(
  'attend.c',
  'broker.c',
  'directory.c',
  'document.c',
  'input.c',
  'input-options.c',
  'interrupt.c',
  'main.c',
  'member.c',
  'options.c',
  'output.c',
  'pump.c',
  'report.c',
  'tree.c',
  'tty-agent.c',
  'view.c',
  'audit/journal.c',
  'commands/approve.c',
  'commands/audit.c',
  'commands/cancel.c',
  'commands/check.c',
  'commands/deny.c',
  'commands/doctor.c',
  'commands/jobs.c',
  'commands/logs.c',
  'commands/run.c',
  'commands/show.c',
  'commands/wait.c',
  'console/access.c',
  'console/review.c',
  'console/terminal.c',
  'doctor/checks.c', 'doctor/sandbox.c',
  'remote/protocol.c',
  'remote/relay.c',
  'remote/ssh.c',
  'remote/stream.c',
)

subdir('shell')
subdir('convert')
subdir('sudo')
subdir('mcp')

executable('planctl', planctl_sources, dependencies: [plan, common, shell_compiler], install: true)
