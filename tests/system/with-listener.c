/* with-listener PROGRAM ARG...: runs the program beneath a seccomp filter that has a listener, as
 * the managers of some containers do. */
#include <err.h>
#include <fcntl.h>
#include <seccomp.h>
#include <unistd.h>

int main(int argc, char **argv)
{
    scmp_filter_ctx filter = seccomp_init(SCMP_ACT_ALLOW);

    if (argc < 2 || seccomp_rule_add(filter, SCMP_ACT_NOTIFY, SCMP_SYS(acct), 0) < 0 ||
        seccomp_load(filter) < 0 || fcntl(seccomp_notify_fd(filter), F_SETFD, 0) < 0)
        errx(2, "cannot load the filter");
    execv(argv[1], argv + 1);
    err(127, "cannot run %s", argv[1]);
}
