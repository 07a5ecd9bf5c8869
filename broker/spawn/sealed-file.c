#include "spawn/sealed-file.h"

#include "base/error.h"
#include "common/cleanup.h"

#include <fcntl.h>
#include <sys/mman.h>

int pb_sealed_file_new(const char *bytes, gsize length, GError **error)
{
    pb_autofd int fd = memfd_create("planbroker", MFD_CLOEXEC | MFD_ALLOW_SEALING);

    if (fd < 0 || pwrite(fd, bytes, length, 0) != (ssize_t)length ||
        fcntl(fd, F_ADD_SEALS, F_SEAL_WRITE | F_SEAL_GROW | F_SEAL_SHRINK | F_SEAL_SEAL) < 0) {
        pb_fail_errno(error, "make a file in memory");
        return -1;
    }
    return pb_fd_steal(&fd);
}
