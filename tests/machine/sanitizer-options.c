/* Linked into every program of the build that tools/test --sanitize makes. The escalators drop the
 * environment, so the options cannot travel there. The harness fails a test that leaves a report.
 */
#define REPORTS "log_path=/var/tmp/sanitizer"

/* NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp): the runtime's names */
const char *__asan_default_options(void);
const char *__ubsan_default_options(void);

/* The leak check traces its process at exit, which the sandbox and other identities forbid. */
const char *__asan_default_options(void)
{
    return REPORTS ":detect_leaks=0";
}

const char *__ubsan_default_options(void)
{
    return REPORTS ":print_stacktrace=1:halt_on_error=1";
}
/* NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */
