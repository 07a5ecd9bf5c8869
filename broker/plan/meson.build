plan_sources = files('error.c', 'json.c', 'scan.c', 'text.c')
plan = declare_dependency(
  link_with: static_library('plan', plan_sources, include_directories: includes,
                            dependencies: [gio, json_glib]),
  include_directories: includes,
  dependencies: [gio, json_glib],
)
