base_sources = files(
  'caller.c', 'cancel.c', 'clock.c', 'error.c', 'json.c', 'lookup.c', 'pool.c', 'scan.c',
  'setting.c', 'states.c', 'text.c', 'words.c', 'write.c',
)
base = declare_dependency(
  link_with: static_library('base', base_sources, include_directories: includes,
                            dependencies: [gio, json_glib]),
  include_directories: includes,
  dependencies: [gio, json_glib],
)
