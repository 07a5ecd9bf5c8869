#include "tests/unit/private-root.h"

#include <fcntl.h>
#include <sched.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

static void appear_as(uid_t uid)
{
    g_autofree char *map = g_strdup_printf("%u %u 1", uid, geteuid());
    g_autofree char *group_map = g_strdup_printf("0 %u 1", getegid());
    const char *const files[][2] = {{"/proc/self/setgroups", "deny"},
                                    {"/proc/self/uid_map", map},
                                    {"/proc/self/gid_map", group_map}};

    g_assert_no_errno(unshare(CLONE_NEWUSER));
    for (gsize i = 0; i < G_N_ELEMENTS(files); i++) {
        const int fd = open(files[i][0], O_WRONLY | O_CLOEXEC);

        g_assert_no_errno((int)write(fd, files[i][1], strlen(files[i][1])));
        close(fd);
    }
}

void pbt_in_private_root(uid_t uid, void (*body)(void))
{
    g_autoptr(PbtScratch) root = pbt_scratch_new();
    const pid_t child = fork();
    int status = 0;

    if (child == 0) {
        if (geteuid() != 0)
            appear_as(uid);
        g_assert_no_errno(chown(root, uid, (gid_t)-1));
        g_assert_no_errno(chroot(root));
        g_assert_no_errno(chdir("/"));
        g_assert_no_errno(setuid(uid));
        umask(022);
        body();
        _exit(0);
    }
    g_assert_no_errno(child);
    g_assert_no_errno(waitpid(child, &status, 0));
    g_assert_cmpint(status, ==, 0);
}
