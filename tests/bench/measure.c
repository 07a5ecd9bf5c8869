#include "measure.h"

#include <fcntl.h>
#include <grp.h>
#include <pwd.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    /* sudo, run0 and the broker all tidy up after their caller has its result. */
    SETTLE_MICROSECONDS = 30000,
};

static G_NORETURN void become(const struct passwd *account, const char *const *argv)
{
    const int null = open("/dev/null", O_RDWR | O_CLOEXEC);

    if (dup2(null, STDIN_FILENO) >= 0 && dup2(null, STDOUT_FILENO) >= 0 &&
        chdir(account->pw_dir) == 0 && setenv("HOME", account->pw_dir, TRUE) == 0 &&
        setgroups(0, NULL) == 0 && setgid(account->pw_gid) == 0 && setuid(account->pw_uid) == 0)
        execvp(argv[0], (char *const *)argv);
    _exit(EXIT_FAILURE);
}

static double time_once(const PbtContender *contender)
{
    const struct passwd *account = getpwnam(contender->user ? contender->user : "alice");
    int status;

    if (contender->prepare)
        contender->prepare();
    g_usleep(SETTLE_MICROSECONDS);

    const gint64 began = g_get_monotonic_time();
    const pid_t child = fork();
    if (child == 0)
        become(account, contender->argv);
    if (waitpid(child, &status, 0) != child || status != 0)
        g_error("\"%s\" failed", contender->name);
    return (double)(g_get_monotonic_time() - began) / G_TIME_SPAN_MILLISECOND;
}

static int compare(gconstpointer a, gconstpointer b)
{
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

void pbt_measure(const char *title, int rounds, const PbtContender *contenders)
{
    gsize count = 0;

    /* The first run of each fills the caches. */
    for (; contenders[count].name; count++)
        time_once(&contenders[count]);
    g_autofree double *all = g_new0(double, count *rounds);

    for (int round = 0; round < rounds; round++) {
        for (gsize i = 0; i < count; i++)
            all[i * rounds + round] = time_once(&contenders[i]);
    }

    printf("\n%s (%d rounds)\n", title, rounds);
    for (gsize i = 0; i < count; i++) {
        double *times = all + i * rounds;

        qsort(times, rounds, sizeof *times, compare);
        printf("  %-28s %8.1f ms  (%.1f to %.1f)", contenders[i].name, times[rounds / 2],
               times[rounds / 4], times[rounds * 3 / 4]);

        const double ratio = all[rounds / 2] / times[rounds / 2];
        if (i > 0)
            printf("  ratio %.2f", ratio);
        if (contenders[i].target > 0)
            printf(", target %.2f: %s", contenders[i].target,
                   ratio <= contenders[i].target ? "met" : "MISSED");
        printf("\n");
    }
}
