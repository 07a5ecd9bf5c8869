#include "spawn/diff.h"

#include "common/cleanup.h"
#include "spawn/sealed-file.h"

#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>

enum {
    FIRST_FD = 3,
    STATUS_DIFFERENT = 1,
};

static int to_file(GBytes *text)
{
    gsize length = 0;
    const char *bytes = g_bytes_get_data(text, &length);

    if (length > PB_MAX_DIFFED_BYTES || (length > 0 && memchr(bytes, '\0', length)))
        return -1;
    return pb_sealed_file_new(bytes, length, NULL);
}

static gboolean run_diff(const int *texts, int output)
{
    static const char *const ARGV[] = {"/usr/bin/diff", "--text",    "--unified",
                                       "/dev/fd/3",     "/dev/fd/4", NULL};
    static const char *const ENVIRONMENT[] = {"LC_ALL=C", NULL};
    const int places[] = {FIRST_FD, FIRST_FD + 1};
    int status = 0;
    GPid pid;

    return g_spawn_async_with_pipes_and_fds(
               NULL, ARGV, ENVIRONMENT, G_SPAWN_DO_NOT_REAP_CHILD | G_SPAWN_LEAVE_DESCRIPTORS_OPEN,
               NULL, NULL, -1, output, -1, texts, places, G_N_ELEMENTS(places), &pid, NULL, NULL,
               NULL, NULL) &&
           TEMP_FAILURE_RETRY(waitpid(pid, &status, 0)) == pid && WIFEXITED(status) &&
           WEXITSTATUS(status) == STATUS_DIFFERENT;
}

char *pb_diff_texts(GBytes *old, GBytes *new)
{
    if (g_bytes_equal(old, new))
        return g_strdup("");

    pb_autofd int first = to_file(old);
    pb_autofd int second = to_file(new);
    pb_autofd int output = memfd_create("diff", MFD_CLOEXEC);
    if (first < 0 || second < 0 || output < 0 || !run_diff((int[]){first, second}, output))
        return NULL;

    g_autoptr(GMappedFile) printed = g_mapped_file_new_from_fd(output, FALSE, NULL);
    g_autofree char *text =
        printed ? g_strndup(g_mapped_file_get_contents(printed), g_mapped_file_get_length(printed))
                : NULL;
    const char *hunks = text ? strstr(text, "\n@@ ") : NULL;
    return hunks ? g_strdup(hunks + 1) : NULL;
}
