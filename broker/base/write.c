#include "base/write.h"

#include <errno.h>
#include <poll.h>
#include <unistd.h>

gboolean pb_can_go_on(int fd, short events)
{
    if (errno == EAGAIN)
        return poll(&(struct pollfd){.fd = fd, .events = events}, 1, -1) > 0 || errno == EINTR;
    return errno == EINTR;
}

int pb_write_all(int fd, const void *bytes, gsize length)
{
    for (gsize done = 0; done < length;) {
        const gssize count = write(fd, (const char *)bytes + done, length - done);

        if (count < 0 && !pb_can_go_on(fd, POLLOUT))
            return errno;
        done += MAX(count, 0);
    }
    return 0;
}
