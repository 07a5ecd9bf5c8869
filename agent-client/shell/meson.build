shell_sources = files(
  'syntax/arena.c', 'syntax/brackets.c', 'syntax/build.c', 'syntax/compounds.c', 'syntax/dollar.c',
  'syntax/grammar.c', 'syntax/parser.c', 'syntax/refusals.c', 'syntax/script.c',
  'syntax/sudo-options.c', 'syntax/tokens.c', 'syntax/vocabulary.c', 'syntax/words.c',
  'model/changes.c', 'model/cwd.c', 'model/footprint.c', 'model/identity.c', 'model/merge.c',
  'model/nodes.c', 'model/scope.c', 'model/state.c', 'model/term.c', 'model/world.c',
  'expand/arithmetic.c', 'expand/braces.c', 'expand/expansion.c', 'expand/fields.c',
  'expand/glob.c', 'expand/parameters.c',
  'compile/ascent.c', 'compile/branches.c', 'compile/builtins.c', 'compile/cases.c', 'compile/cd.c',
  'compile/compile.c', 'compile/condition.c', 'compile/declare.c', 'compile/facts.c',
  'compile/filters.c', 'compile/flow.c', 'compile/foresight.c', 'compile/format.c',
  'compile/functions.c', 'compile/login.c', 'compile/lookup.c', 'compile/loops.c', 'compile/nested.c',
  'compile/opaque.c', 'compile/part.c', 'compile/piece.c', 'compile/preserve.c', 'compile/print.c',
  'compile/program.c', 'compile/questions.c', 'compile/read.c', 'compile/redirect.c',
  'compile/regex.c', 'compile/search.c', 'compile/settings-file.c', 'compile/settings.c',
  'compile/simple.c', 'compile/source.c', 'compile/spelling.c', 'compile/substitution.c',
  'compile/sudo.c', 'compile/tidy.c', 'compile/trace.c', 'compile/trap.c', 'compile/umask.c',
  'compile/venv.c', 'compile/verify.c',
)
shell_compiler = declare_dependency(
  link_with: static_library('shell', shell_sources, dependencies: plan),
  dependencies: plan,
)
