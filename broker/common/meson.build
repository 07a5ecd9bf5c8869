common = declare_dependency(
  link_with: static_library('common', 'exposure.c', 'image.c', 'matches.c', 'pattern.c', 'walk.c',
                            'wire.c', include_directories: includes),
  include_directories: includes,
)
