dbus_xml = files('org.planbroker.Broker1.xml')
gdbus_codegen = find_program('gdbus-codegen')
codegen = [gdbus_codegen, '--interface-prefix=org.planbroker.', '--c-namespace=PbBus']

interfaces_h = custom_target(
  input: dbus_xml, output: 'interfaces.h',
  command: [codegen, '--interface-info-header', '--output=@OUTPUT@', '@INPUT@'],
)
interfaces_c = custom_target(
  input: dbus_xml, output: 'interfaces.c',
  command: [codegen, '--interface-info-body', '--output=@OUTPUT@', '@INPUT@'],
)
interfaces = declare_dependency(sources: [interfaces_h, interfaces_c], dependencies: gio)

custom_target(
  input: dbus_xml,
  output: ['reference-org.planbroker.Broker1.rst', 'reference-org.planbroker.Job1.rst'],
  command: [codegen, '--generate-rst=reference', '--output-directory=@OUTDIR@', '@INPUT@'],
  install: true, install_dir: docdir / 'dbus',
)

install_data(dbus_xml, install_dir: datadir / 'dbus-1' / 'interfaces')
install_data('org.planbroker.Broker1.conf', install_dir: system_datadir / 'dbus-1' / 'system.d')
install_data('org.planbroker.Broker1.service', install_dir: system_datadir / 'dbus-1' / 'system-services')
