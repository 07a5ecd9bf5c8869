subdir('common')
subdir('plan')
subdir('helpers')

broker_sources = files(
  'audit/audit.c', 'audit/journal.c',
  'authorize/account.c', 'authorize/details.c', 'authorize/policy.c', 'authorize/polkit.c',
  'authorize/question.c',
  'execute/collector.c', 'execute/command.c', 'execute/feeder.c', 'execute/limits.c',
  'execute/opener.c', 'execute/order.c', 'execute/output.c', 'execute/pipes.c', 'execute/process.c',
  'execute/run.c', 'execute/site.c', 'execute/workspace.c',
  'resolve/resolve.c',
  'service/activity.c', 'service/approval.c', 'service/bus.c', 'service/call.c', 'service/config.c',
  'service/entry.c', 'service/intake.c', 'service/job.c', 'service/listing.c', 'service/methods.c',
  'service/phase.c', 'service/preview.c', 'service/record.c', 'service/recovery.c',
  'service/replies.c', 'service/result.c', 'service/running.c', 'service/store.c',
  'service/user.c', 'service/waiters.c',
  'spawn/channel.c', 'spawn/escalator.c',
)
broker_dependencies = [common, plan, gio, polkit, libsystemd]
broker_library = static_library('broker', broker_sources,
                                dependencies: [broker_dependencies, interfaces])
broker = declare_dependency(link_with: broker_library, dependencies: broker_dependencies)

executable('planbrokerd', 'main.c', dependencies: broker, install: true, install_dir: pkglibexecdir)
