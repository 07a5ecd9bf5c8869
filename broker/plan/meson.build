plan_sources = files(
  'language/compile.c', 'language/environment.c', 'language/evaluate.c', 'language/expression.c',
  'language/fill.c', 'language/filling.c', 'language/findings.c', 'language/forecast.c',
  'language/function.c',
  'language/grant.c', 'language/line.c', 'language/lists.c', 'language/member.c', 'language/node.c',
  'language/numbers.c', 'language/ops.c', 'language/parse.c',
  'language/request.c', 'language/texts.c', 'language/tree.c', 'language/validate.c',
  'language/value-ops.c', 'language/values.c',
  'bound/arguments.c', 'bound/catalogue.c', 'bound/catalogue-building.c', 'bound/catalogue-files.c',
  'bound/catalogue-inspect.c', 'bound/catalogue-languages.c', 'bound/catalogue-network.c',
  'bound/catalogue-packages.c', 'bound/catalogue-system.c', 'bound/catalogue-wrappers.c',
  'bound/facts.c', 'bound/inspection.c', 'bound/plan.c', 'bound/reach.c', 'bound/scope.c',
  'bound/script.c', 'bound/sed.c', 'bound/catalogue-changes.c', 'bound/effects.c', 'bound/spots.c',
  'bound/catalogue-terminal.c', 'bound/writes.c',
  'show/changes.c',
  'show/dialog.c', 'show/formula.c', 'show/licence.c', 'show/outline.c', 'show/phrase.c',
  'show/render.c', 'show/rows.c', 'show/sheet.c', 'show/steps.c', 'show/terms.c', 'show/wrap.c',
)
plan = declare_dependency(
  link_with: static_library('plan', plan_sources, dependencies: [base, common]),
  dependencies: [base, common],
)
