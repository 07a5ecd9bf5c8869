# Optimizing a test program takes longer than it saves.
test_args = ['-O0', '-U_FORTIFY_SOURCE']

subdir('unit')
subdir('system')
subdir('bench')
subdir('fuzz')

# tools/test compiles this itself, since it must exist before a build that links it is set up.
static_library('sanitizer-options', 'machine/sanitizer-options.c')
