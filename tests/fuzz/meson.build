choice = declare_dependency(
  link_with: static_library('choice', 'choice.c', dependencies: base),
  dependencies: unit_support,
)
helper_parts = declare_dependency(link_with: static_library(
  'helper-parts', 'globs.c', 'inside-attributes.c', 'inside-feed.c',
  'inside-settings.c', 'inside-venv.c',
  objects: file_helper.extract_objects('glob.c', 'mismatch.c', 'publish.c', 'value.c'),
  dependencies: choice,
))
report = declare_dependency(
  link_with: static_library('report', objects: broker_library.extract_objects(
    'resolve/hunks.c', 'resolve/report.c',
  )),
)
selection = declare_dependency(
  link_with: static_library('selection', objects: broker_library.extract_objects('api/selection.c')),
)

# NAME builds fuzz-NAME.c, which starts from corpus/NAME. Every build compiles the targets; only
# tools/fuzz, which has clang, links them with libFuzzer.
fuzz_targets = {
  'copies': [report, daemon_parts, choice],
  'helpers': [helper_parts, choice],
  'history': [selection, mcp_protocol, choice],
  'image': [daemon_parts],
  'mcp': [mcp_protocol],
  'replies': [client, choice],
  'request': [unit_support],
  'setup': [client, unit_support],
  'shell': [shell_world],
  'store': [daemon_parts, unit_support],
  'wire': [common, glib],
}

foreach name, needs : fuzz_targets
  target = static_library('fuzz-' + name, 'fuzz-' + name + '.c', dependencies: needs)
  if cc.get_id() == 'clang'
    executable('fuzz-' + name, link_whole: target, dependencies: needs,
               link_args: '-fsanitize=fuzzer', build_by_default: false)
  endif
endforeach
