#include "helpers/sandbox/layout.h"

#include "common/cleanup.h"

#include <glob.h>
#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>

/* The name of the user, of the group and of the machine. */
#define NAME "sandbox"

/* Programs and libraries. Where /usr is merged, the others are links into it. */
static const char *const system_directories[] = {
    "/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64", "/libx32",
};

/* Patterns for what ordinary tools need from /etc. None holds a secret or names the machine. */
/* clang-format off */
static const char *const settings[] = {
    "/etc/alternatives", "/etc/ld.so.cache", "/etc/ld.so.conf", "/etc/ld.so.conf.d",
    "/etc/localtime", "/etc/locale.alias", "/etc/os-release", "/etc/debian_version",
    "/etc/mime.types", "/etc/protocols", "/etc/services", "/etc/terminfo", "/etc/fonts",
    "/etc/ssl/certs", "/etc/ssl/openssl.cnf", "/etc/crypto-policies", "/etc/pki/ca-trust",
    "/etc/pki/tls/certs", "/etc/pki/tls/cert.pem", "/etc/pki/tls/openssl.cnf",
    "/etc/python3*", "/etc/perl", "/etc/java", "/etc/java-*",
};
/* clang-format on */

typedef struct {
    int fd;
    bool failed;
} Options;

__attribute__((sentinel)) static void add(Options *options, ...)
{
    const char *word;
    va_list words;

    va_start(words, options);
    while ((word = va_arg(words, const char *))) {
        const size_t size = strlen(word) + 1;

        if (write(options->fd, word, size) != (ssize_t)size)
            options->failed = true;
    }
    va_end(words);
}

static void add_descriptor(Options *options, const char *option, int fd, const char *path)
{
    char number[16];

    (void)snprintf(number, sizeof number, "%d", fd);
    add(options, option, number, path, NULL);
}

__attribute__((format(printf, 3, 4))) static void add_file(Options *options, const char *path,
                                                           const char *format, ...)
{
    const int fd = memfd_create("file", 0);
    va_list values;

    va_start(values, format);
    if (fd < 0 || vdprintf(fd, format, values) < 0 || lseek(fd, 0, SEEK_SET) < 0)
        options->failed = true;
    va_end(values);
    add(options, "--perms", "0644", NULL);
    add_descriptor(options, "--file", fd, path);
}

static void add_system(Options *options)
{
    for (size_t i = 0; i < PB_COUNT(system_directories); i++) {
        const char *path = system_directories[i];
        char target[PATH_MAX] = "";

        if (readlink(path, target, sizeof target - 1) > 0)
            add(options, "--symlink", target, path, NULL);
        else
            add(options, "--ro-bind-try", path, path, NULL);
    }
}

static void add_settings(Options *options, bool network)
{
    for (size_t i = 0; i < PB_COUNT(settings); i++) {
        glob_t found = {0};

        if (glob(settings[i], 0, NULL, &found) == 0) {
            for (char **path = found.gl_pathv; *path; path++)
                add(options, "--ro-bind-try", *path, *path, NULL);
        }
        globfree(&found);
    }
    if (network)
        add(options, "--ro-bind-try", "/etc/resolv.conf", "/etc/resolv.conf", NULL);
    add_file(options, "/etc/passwd",
             NAME ":x:%u:%u::/workspace:/bin/sh\nnobody:x:65534:65534::/:/bin/false\n", getuid(),
             getgid());
    add_file(options, "/etc/group", NAME ":x:%u:\nnogroup:x:65534:\n", getgid());
    add_file(options, "/etc/hostname", NAME "\n");
    add_file(options, "/etc/hosts", "127.0.0.1 localhost " NAME "\n::1 localhost\n");
    add_file(options, "/etc/nsswitch.conf", "passwd: files\ngroup: files\nhosts: files dns\n");
}

int pb_layout_write(int workspace, bool network)
{
    Options options = {.fd = memfd_create("options", 0)};

    if (options.fd < 0)
        return -1;
    /* --unshare-all would go on without a namespace that it cannot have. --disable-userns fails
     * where /proc/sys is read-only, as in a container, so the seccomp filter does that job. */
    add(&options, "--unshare-user", "--unshare-pid", "--unshare-ipc", "--unshare-uts",
        "--unshare-cgroup", "--new-session", "--as-pid-1", "--hostname", NAME, NULL);
    if (!network)
        add(&options, "--unshare-net", NULL);
    add_system(&options);
    add_settings(&options, network);
    add(&options, "--proc", "/proc", "--dev", "/dev", "--tmpfs", "/dev/shm", NULL);
    add(&options, "--perms", "1777", "--tmpfs", "/tmp", "--symlink", "../tmp", "/var/tmp", NULL);
    /* By descriptor: the name may lead elsewhere by now. */
    add_descriptor(&options, "--bind-fd", workspace, "/workspace");
    add(&options, "--remount-ro", "/dev", "--remount-ro", "/", "--chdir", "/", NULL);

    if (options.failed || lseek(options.fd, 0, SEEK_SET) < 0)
        pb_fd_close(&options.fd);
    return options.fd;
}
