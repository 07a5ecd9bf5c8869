i18n = import('i18n')
id = 'org.planbroker.Review'
po = meson.project_source_root() / 'po'

i18n.merge_file(input: id + '.desktop.in', output: id + '.desktop', type: 'desktop', po_dir: po,
                install: true, install_dir: datadir / 'applications')
i18n.merge_file(input: id + '.Watch.desktop.in', output: id + '.Watch.desktop', type: 'desktop',
                po_dir: po, install: true, install_dir: system_sysconfdir / 'xdg' / 'autostart')
i18n.merge_file(input: id + '.metainfo.xml.in', output: id + '.metainfo.xml', po_dir: po,
                install: true, install_dir: datadir / 'metainfo')
configure_file(input: id + '.service.in', output: id + '.service', configuration: paths,
               install_dir: system_datadir / 'dbus-1' / 'services')
configure_file(input: '../man/planbroker-review.1.in', output: 'planbroker-review.1',
               configuration: paths, install_dir: prefix / get_option('mandir') / 'man1')
install_data('org.planbroker.Window.conf', install_dir: system_datadir / 'dbus-1' / 'system.d')
install_data(id + '.svg', install_dir: datadir / 'icons' / 'hicolor' / 'scalable' / 'apps')
install_data(id + '-symbolic.svg', install_dir: datadir / 'icons' / 'hicolor' / 'symbolic' / 'apps')
