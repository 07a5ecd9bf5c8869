# Optimizing a test program takes longer than it saves.
test_args = ['-O0', '-U_FORTIFY_SOURCE']

# What an older release needs when tools/test gives it only the tests that depend on the release.
release_tests = []

subdir('unit')
subdir('system')
alias_target('release-tests', release_tests)
subdir('bench')
subdir('fuzz')

# tools/test compiles this itself, since it must exist before a build that links it is set up.
static_library('sanitizer-options', 'machine/sanitizer-options.c')
