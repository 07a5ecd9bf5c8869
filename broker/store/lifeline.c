#include "store/lifeline.h"

#include "store/disk.h"
#include "store/store.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#define DIRECTORY PB_RUNTIME_DIR "/lifelines"

static char *get_path(const char *job)
{
    return g_build_filename(DIRECTORY, job, NULL);
}

int pb_lifeline_new(const char *job)
{
    g_autofree char *path = get_path(job);

    /* For writing too, or the helpers would see a hang-up whenever a daemon lets go of it. */
    return mkfifo(path, S_IRUSR | S_IWUSR) == 0 ? open(path, O_RDWR | O_CLOEXEC) : -1;
}

void pb_lifeline_remove(const char *job)
{
    g_autofree char *path = get_path(job);

    unlink(path);
}

GStrv pb_lifeline_list(void)
{
    return pb_disk_list(DIRECTORY, NULL);
}

int pb_lifeline_open(const char *job)
{
    g_autofree char *path = get_path(job);

    return open(path, O_WRONLY | O_NONBLOCK | O_CLOEXEC);
}

gboolean pb_lifeline_pull(int fd)
{
    return write(fd, "", 1) == 1 || errno == EAGAIN;
}
