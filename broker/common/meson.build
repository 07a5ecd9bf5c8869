common = declare_dependency(
  link_with: static_library('common', 'walk.c', 'wire.c', include_directories: includes),
  include_directories: includes,
)
