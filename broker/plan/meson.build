plan_sources = files(
  'compile.c', 'dialog.c', 'environment.c', 'error.c', 'facts.c', 'json.c', 'member.c', 'node.c', 'opaque.c',
  'parse.c', 'phrase.c', 'plan.c', 'render.c', 'request.c', 'scan.c', 'text.c', 'validate.c',
  'wrap.c',
)
plan = declare_dependency(
  link_with: static_library('plan', plan_sources, include_directories: includes,
                            dependencies: [gio, json_glib]),
  include_directories: includes,
  dependencies: [gio, json_glib],
)
