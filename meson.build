project(
  'planbroker', 'c',
  version: '0.2.0',
  license: 'MIT',
  meson_version: '>= 1.0.0',
  default_options: ['c_std=gnu11', 'warning_level=2', 'buildtype=debugoptimized', 'b_pie=true'],
)

cc = meson.get_compiler('c')
add_project_arguments(
  '-D_GNU_SOURCE',
  '-DG_LOG_DOMAIN="planbroker"',
  '-DGLIB_VERSION_MIN_REQUIRED=GLIB_VERSION_2_74',
  '-DGLIB_VERSION_MAX_ALLOWED=GLIB_VERSION_2_74',
  cc.get_supported_arguments(
    '-Wformat=2', '-Wimplicit-fallthrough', '-Wmissing-prototypes', '-Wpointer-arith', '-Wshadow',
    '-Wstrict-prototypes', '-Wswitch-enum', '-Wundef', '-Wvla', '-Wwrite-strings',
    '-Wno-unused-parameter', '-Wno-missing-field-initializers', '-fstack-protector-strong',
  ),
  language: 'c',
)

glib = dependency('glib-2.0', version: '>= 2.74', include_type: 'system')
gio = dependency('gio-unix-2.0', version: '>= 2.74', include_type: 'system')
json_glib = dependency('json-glib-1.0', version: '>= 1.6', include_type: 'system')
polkit = dependency('polkit-gobject-1', version: '>= 121', include_type: 'system')
libsystemd = dependency('libsystemd', include_type: 'system')
libseccomp = dependency('libseccomp', include_type: 'system')
libarchive = dependency('libarchive', include_type: 'system')
adwaita = dependency('libadwaita-1', version: '>= 1.5', include_type: 'system',
                     required: get_option('window'))
libpam = cc.find_library('pam', has_headers: ['security/pam_appl.h'])

prefix = get_option('prefix')
bindir = prefix / get_option('bindir')
datadir = prefix / get_option('datadir')
sysconfdir = prefix / get_option('sysconfdir')
pkglibexecdir = prefix / get_option('libexecdir') / 'planbroker'
docdir = datadir / 'doc' / 'planbroker'

# polkit, D-Bus, sudo and PAM read only their own directories, wherever planbroker goes.
system_prefix = get_option('system_prefix')
system_datadir = system_prefix / 'share'
system_sysconfdir = get_option('system_sysconfdir')

# What the @NAME@ marks in installed files stand for.
paths = configuration_data({
  'VERSION': meson.project_version(),
  'BINDIR': bindir,
  'DATADIR': datadir,
  'SYSCONFDIR': sysconfdir,
  'PKGLIBEXECDIR': pkglibexecdir,
  'DOCDIR': docdir,
  'SYSTEM_DATADIR': system_datadir,
  'SYSTEM_SYSCONFDIR': system_sysconfdir,
})

config = configuration_data()
config.set_quoted('PB_VERSION', meson.project_version())
config.set_quoted('PB_BINDIR', bindir)
config.set_quoted('PB_DATADIR', datadir)
config.set_quoted('PB_SYSCONFDIR', sysconfdir)
config.set_quoted('PB_PKGLIBEXECDIR', pkglibexecdir)
config.set_quoted('PB_SHIMDIR', pkglibexecdir / 'shim')
config.set_quoted('PB_LOCALEDIR', prefix / get_option('localedir'))
config.set_quoted('PB_CONFIG_FILE', sysconfdir / 'planbroker' / 'planbroker.conf')
config.set_quoted('PB_STATE_DIR', '/var/lib/planbroker')
config.set_quoted('PB_BROKER_USER', 'planbroker')
config.set_quoted('GETTEXT_PACKAGE', 'planbroker')
configure_file(output: 'build-config.h', configuration: config)

includes = include_directories('.', 'broker')

subdir('dbus')
subdir('broker')
subdir('agent-client')
if adwaita.found()
  subdir('agent-client/window')
endif
subdir('polkit-actions')
subdir('data')
if adwaita.found()
  subdir('data/window')
endif
subdir('po')
install_subdir('docs', install_dir: docdir, strip_directory: true)
if get_option('tests')
  subdir('tests')
endif
