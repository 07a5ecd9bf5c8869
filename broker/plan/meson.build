plan_sources = files(
  'language/compile.c', 'language/environment.c', 'language/member.c', 'language/node.c',
  'language/parse.c', 'language/request.c', 'language/tree.c', 'language/validate.c',
  'bound/facts.c', 'bound/opaque.c', 'bound/plan.c',
  'show/dialog.c', 'show/outline.c', 'show/phrase.c', 'show/render.c', 'show/rows.c', 'show/terms.c', 'show/wrap.c',
)
plan = declare_dependency(
  link_with: static_library('plan', plan_sources, dependencies: base),
  dependencies: base,
)
