executable(
  'step-helper',
  'serve.c', 'step/child.c', 'step/directory.c', 'step/identity.c', 'step/main.c', 'step/open.c',
  'step/order.c', 'step/session.c', 'step/supervise.c', 'step/tree.c',
  dependencies: [common, libpam], install: true, install_dir: pkglibexecdir,
)
executable(
  'account-helper', 'account.c', 'serve.c',
  dependencies: [common, libpam], install: true, install_dir: pkglibexecdir,
)
executable('feed-helper', 'feed.c', dependencies: common, install: true,
           install_dir: pkglibexecdir)
executable('can-access', 'can-access.c', install: true, install_dir: pkglibexecdir)
executable('check-venv', 'check-venv.c', install: true, install_dir: pkglibexecdir)
executable('read-settings', 'read-settings.c', install: true, install_dir: pkglibexecdir)
subdir('copies')
subdir('files')
subdir('sandbox')
