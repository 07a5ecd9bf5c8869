subdir('common')
subdir('base')
subdir('plan')
subdir('helpers')

broker_sources = files(
  'api/cursor.c', 'api/feed.c', 'api/intake.c', 'api/listing.c', 'api/methods.c', 'api/offer.c',
  'api/replies.c', 'api/retry.c', 'api/session.c', 'api/signal.c', 'api/waiters.c',
  'api/comparison.c', 'api/history.c', 'api/selection.c',
  'job/answer.c', 'job/approval.c', 'job/checking.c', 'job/docket.c', 'job/grants.c',
  'job/hearing.c', 'job/job.c', 'job/later.c', 'job/ledger.c', 'job/orphans.c', 'job/phase.c',
  'job/proposal.c', 'job/recovery.c', 'job/registry.c', 'job/result.c', 'job/running.c',
  'job/streams.c', 'job/tally.c', 'job/verdicts.c', 'job/weigh.c',
  'execute/closer.c', 'execute/collector.c', 'execute/command.c', 'execute/directories.c',
  'execute/feeder.c', 'execute/gatherer.c', 'execute/limits.c', 'execute/logic.c',
  'execute/opener.c', 'execute/order.c', 'execute/pipes.c', 'execute/printer.c',
  'execute/process.c', 'execute/redirect.c', 'execute/run.c', 'execute/site.c', 'execute/step.c',
  'execute/task.c', 'execute/turns.c', 'execute/wish.c', 'execute/workspace.c',
  'execute/atomic.c', 'execute/copier.c', 'execute/keeper.c', 'execute/keeping.c',
  'execute/aside.c', 'execute/recheck.c', 'execute/restorer.c', 'execute/strays.c', 'execute/tap.c',
  'execute/terminal.c',
  'authorize/account.c', 'authorize/details.c', 'authorize/policy.c', 'authorize/polkit.c',
  'authorize/prompt.c', 'authorize/question.c', 'authorize/weight.c',
  'resolve/changes.c', 'resolve/glimpse.c', 'resolve/hunks.c', 'resolve/logs.c', 'resolve/report.c',
  'resolve/resolve.c', 'resolve/seal.c',
  'audit/audit.c', 'audit/journal.c',
  'store/disk.c', 'store/entry.c', 'store/lifeline.c', 'store/output.c', 'store/record.c',
  'store/store.c', 'store/copies.c', 'store/deltas.c', 'store/inventory.c',
  'bus/activity.c', 'bus/budget.c', 'bus/call.c', 'bus/connection.c', 'bus/peer.c', 'bus/user.c',
  'bus/desktop.c',
  'config/config.c',
  'spawn/channel.c', 'spawn/diff.c', 'spawn/escalator.c', 'spawn/sealed-file.c',
)
broker_dependencies = [common, plan, gio, polkit, libsystemd]
broker_library = static_library('broker', broker_sources,
                                dependencies: [broker_dependencies, interfaces])
broker = declare_dependency(link_with: broker_library, dependencies: broker_dependencies)

executable('planbrokerd', 'main.c', dependencies: broker, install: true, install_dir: pkglibexecdir)
