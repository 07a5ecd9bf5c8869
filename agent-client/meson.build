subdir('shell')

client_sources = files(
  'commands/approve.c', 'commands/audit.c', 'commands/cancel.c', 'commands/check.c',
  'commands/convert.c', 'commands/deny.c', 'commands/doctor.c', 'commands/grants.c',
  'commands/jobs.c', 'commands/logs.c', 'commands/mcp.c', 'commands/relay.c', 'commands/rule.c',
  'commands/run.c', 'commands/show.c', 'commands/sudo.c', 'commands/task.c', 'commands/wait.c',
  'commands/watch.c', 'commands/confirm.c', 'commands/diff.c', 'commands/history.c',
  'commands/hook.c', 'commands/setup.c', 'commands/undo.c',
  'mcp/advice.c', 'mcp/answer.c', 'mcp/protocol.c', 'mcp/screen.c', 'mcp/server.c', 'mcp/tools.c',
  'mcp/changes.c', 'mcp/output.c', 'mcp/work.c',
  'console/access.c', 'console/console.c', 'console/keys.c', 'console/notify.c', 'console/messenger.c',
  'console/review.c', 'console/shortcuts.c', 'console/terminal.c', 'console/watch.c',
  'sudo/background.c', 'sudo/edit.c', 'sudo/errand.c', 'sudo/revision.c', 'sudo/stand-in.c',
  'sudo/task.c',
  'doctor/bypass.c', 'doctor/checks.c', 'doctor/sandbox.c',
  'audit/journal.c',
  'setup/agents.c', 'setup/entries.c', 'setup/hook.c', 'setup/link.c', 'setup/settings.c',
  'terminal/attend.c', 'terminal/interrupt.c', 'terminal/pump.c', 'terminal/question.c',
  'terminal/raw.c',
  'terminal/report.c', 'terminal/rule.c', 'terminal/source.c', 'terminal/supply.c',
  'terminal/tty-agent.c', 'terminal/verdicts.c', 'terminal/view.c', 'terminal/changes.c',
  'request/directory.c', 'request/document.c', 'request/grant.c', 'request/input-options.c',
  'request/input.c', 'request/options.c', 'request/pack.c', 'request/prepare.c', 'request/retry.c',
  'request/sudo-proxy.c', 'request/filter.c', 'request/undo.c',
  'connection/broker.c', 'connection/connection.c', 'connection/follow.c', 'connection/kept.c',
  'connection/preview.c', 'connection/relay.c', 'connection/snapshot.c', 'connection/ssh.c',
  'connection/submit.c', 'connection/bell.c', 'connection/received.c',
)
client_dependencies = [shell_compiler, common]
client_library = static_library('client', client_sources, dependencies: client_dependencies)
client = declare_dependency(link_with: client_library, dependencies: client_dependencies)

executable('planctl', 'main.c', dependencies: client, install: true)
foreach name : ['sudo', 'sudoedit']
  install_symlink(name, install_dir: pkglibexecdir / 'shim', pointing_to: bindir / 'planctl')
endforeach
