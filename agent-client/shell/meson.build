shell_sources = files(
  'syntax/arena.c', 'syntax/grammar.c', 'syntax/parser.c', 'syntax/refusals.c', 'syntax/script.c',
  'syntax/sudo-options.c', 'syntax/tokens.c', 'syntax/vocabulary.c', 'syntax/words.c',
  'model/changes.c', 'model/cwd.c', 'model/footprint.c', 'model/identity.c',
  'model/scope.c', 'model/state.c', 'model/world.c',
  'expand/fields.c', 'expand/glob.c',
  'compile/builtins.c', 'compile/cd.c', 'compile/compile.c', 'compile/condition.c',
  'compile/flow.c', 'compile/nested.c', 'compile/nodes.c', 'compile/opaque.c', 'compile/piece.c',
  'compile/part.c', 'compile/print.c', 'compile/program.c', 'compile/redirect.c',
  'compile/search.c', 'compile/settings.c', 'compile/simple.c', 'compile/umask.c',
  'compile/utilities.c', 'compile/verify.c',
)
shell_compiler = declare_dependency(
  link_with: static_library('shell', shell_sources, dependencies: plan),
  dependencies: plan,
)
