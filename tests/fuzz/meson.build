# NAME builds fuzz-NAME.c, which starts from corpus/NAME. Every build compiles the targets; only
# tools/fuzz, which has clang, links them with libFuzzer.
fuzz_targets = {
  'image': [daemon_parts],
  'mcp': [mcp_protocol],
  'request': [unit_support],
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
