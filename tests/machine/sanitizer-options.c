/* Linked into every program of the build that tools/test --sanitize makes. The escalators drop the
 * environment, so the options cannot travel there. The harness fails a test that leaves a report.
 */
#include <dlfcn.h>
#include <fcntl.h>
#include <string.h>
#include <sys/prctl.h>
#include <systemd/sd-daemon.h>
#include <unistd.h>

#define REPORTS "log_path=/var/tmp/sanitizer"
#define TEST_PROGRAMS "/opt/tests/bin/"

enum {
    STATUS_BYTES = 1024,
    SYSTEMD_PATIENCE_MICROSECONDS = 10 * 1000 * 1000,
};

/* Not every program has libsystemd. */
#pragma weak sd_notify_barrier

/* Meson links its probes without the sanitizers. */
/* NOLINTNEXTLINE(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp): the runtime's name */
__attribute__((weak)) void __lsan_ignore_object(const void *object);

/* Not every program has GObject. */
void *g_type_create_instance(size_t type);
__attribute__((weak)) size_t g_type_fundamental(size_t type);
__attribute__((weak)) const char *g_type_name(size_t type);

/* After a narrow window has turned to its list, GTK or libadwaita may lose a drawing of that list.
 * planbroker owns no render node, so all of them are exempt. A suppression could not name them:
 * without frame pointers, their stacks end in GLib. */
void *g_type_create_instance(size_t type)
{
    static void *(*_Atomic create)(size_t);

    if (!create)
        create = (void *(*)(size_t))dlsym(RTLD_NEXT, "g_type_create_instance");

    void *instance = create(type);
    if (strcmp(g_type_name(g_type_fundamental(type)), "GskRenderNode") == 0)
        __lsan_ignore_object(instance);
    return instance;
}

/* systemd follows SIGTERM with SIGCONT. A late one cancels the SIGSTOP with which the leak check
 * halts a thread, and the check then waits for ever. Once systemd has answered, both are sent. */
static void wait_for_systemds_signals(void)
{
    if (sd_notify_barrier)
        sd_notify_barrier(0, SYSTEMD_PATIENCE_MICROSECONDS);
}

/* NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp): the runtime's names */
const char *__asan_default_options(void);
const char *__ubsan_default_options(void);
const char *__lsan_default_suppressions(void);
int __lsan_is_turned_off(void);

const char *__asan_default_options(void)
{
    return REPORTS ":detect_leaks=1:print_suppressions=0";
}

const char *__ubsan_default_options(void)
{
    return REPORTS ":print_stacktrace=1:halt_on_error=1";
}

/* What GTK's libraries allocate once, and never free. */
const char *__lsan_default_suppressions(void)
{
    return "leak:libfontconfig.so\nleak:libgallium\n";
}

/* The leak check traces its process at exit. It cannot in a sandbox, under strace, or after a
 * change of identity. The tests' own programs are not checked. */
int __lsan_is_turned_off(void)
{
    char program[sizeof TEST_PROGRAMS] = "";
    char status[STATUS_BYTES] = "";
    const int fd = open("/proc/self/status", O_RDONLY | O_CLOEXEC);
    const int is_free =
        read(fd, status, sizeof status - 1) > 0 && strstr(status, "\nTracerPid:\t0\n");

    close(fd);
    wait_for_systemds_signals();
    return !is_free || prctl(PR_GET_DUMPABLE) != 1 || access(TEST_PROGRAMS, F_OK) < 0 ||
           readlink("/proc/self/exe", program, sizeof program - 1) < 0 ||
           strcmp(program, TEST_PROGRAMS) == 0;
}
/* NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */
