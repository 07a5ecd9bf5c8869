planctl_sources = files(
  'attend.c',
  'broker.c',
  'directory.c',
  'input.c',
  'input-options.c',
  'interrupt.c',
  'main.c',
  'member.c',
  'node.c',
  'options.c',
  'output.c',
  'pump.c',
  'report.c',
  'tty-agent.c',
  'commands/run.c',
)

executable('planctl', planctl_sources, dependencies: [plan, common], install: true)
