#include "common/wire.h"

#include "common/cleanup.h"

#include <string.h>
#include <sys/socket.h>

typedef union {
    struct cmsghdr align;
    char bytes[CMSG_SPACE(PB_SLOT_COUNT * sizeof(int))];
} Control;

PbWireMessage pb_wire_message(PbWireType type, int32_t value, int32_t detail)
{
    PbWireMessage message = {
        .header = {.version = PB_WIRE_VERSION, .type = type, .value = value, .detail = detail}};

    for (size_t slot = 0; slot < PB_SLOT_COUNT; slot++)
        message.fds[slot] = -1;
    return message;
}

bool pb_wire_send(int socket, const PbWireMessage *message)
{
    PbWireHeader header = message->header;
    struct iovec data = {&header, sizeof header};
    struct msghdr packet = {.msg_iov = &data, .msg_iovlen = 1};
    Control control = {.bytes = {0}};
    int fds[PB_SLOT_COUNT];
    size_t count = 0;

    header.slots = 0;
    for (size_t slot = 0; slot < PB_SLOT_COUNT; slot++) {
        if (message->fds[slot] >= 0) {
            header.slots |= 1U << slot;
            fds[count++] = message->fds[slot];
        }
    }
    if (count > 0) {
        control.align = (struct cmsghdr){.cmsg_len = CMSG_LEN(count * sizeof(int)),
                                         .cmsg_level = SOL_SOCKET,
                                         .cmsg_type = SCM_RIGHTS};
        memcpy(control.bytes + CMSG_LEN(0), fds, count * sizeof(int));
        packet.msg_control = &control;
        packet.msg_controllen = CMSG_SPACE(count * sizeof(int));
    }
    return sendmsg(socket, &packet, MSG_NOSIGNAL | MSG_DONTWAIT) == sizeof header;
}

static size_t take_fds(const struct msghdr *packet, int fds[PB_SLOT_COUNT + 1])
{
    const struct cmsghdr *part = CMSG_FIRSTHDR(packet);

    if (!part || part->cmsg_level != SOL_SOCKET || part->cmsg_type != SCM_RIGHTS)
        return 0;
    /* Padding leaves the buffer room for one descriptor too many. */
    memcpy(fds, CMSG_DATA(part), part->cmsg_len - CMSG_LEN(0));
    return (part->cmsg_len - CMSG_LEN(0)) / sizeof(int);
}

static int receive(int socket, PbWireMessage *message, int flags)
{
    PbWireHeader header = {0};
    struct iovec data = {&header, sizeof header};
    Control control;
    struct msghdr packet = {.msg_iov = &data,
                            .msg_iovlen = 1,
                            .msg_control = &control,
                            .msg_controllen = sizeof control};
    int fds[PB_SLOT_COUNT + 1];

    *message = pb_wire_message(PB_WIRE_FAILED, 0, 0);
    const ssize_t length = TEMP_FAILURE_RETRY(recvmsg(socket, &packet, flags | MSG_CMSG_CLOEXEC));
    if (length < 0)
        return -1;

    size_t count = take_fds(&packet, fds);
    if (length != sizeof header || (packet.msg_flags & (MSG_TRUNC | MSG_CTRUNC)) ||
        header.version != PB_WIRE_VERSION || header.slots >> PB_SLOT_COUNT ||
        (size_t)__builtin_popcount(header.slots) != count) {
        while (count > 0)
            close(fds[--count]);
        errno = EPROTO;
        return length == 0 ? 0 : -1;
    }
    message->header = header;
    for (size_t slot = PB_SLOT_COUNT; count > 0 && slot-- > 0;) {
        if (header.slots & (1U << slot))
            message->fds[slot] = fds[--count];
    }
    return 1;
}

int pb_wire_receive(int socket, PbWireMessage *message)
{
    return receive(socket, message, 0);
}

int pb_wire_wrap(int fd)
{
    PbWireMessage message = pb_wire_message(PB_WIRE_OPENED, 0, 0);
    int pair[2];

    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, pair) < 0)
        return -1;
    message.fds[PB_SLOT_CHANNEL] = fd;
    if (!pb_wire_send(pair[1], &message))
        pb_fd_close(&pair[0]);
    pb_fd_close(&pair[1]);
    return pair[0];
}

bool pb_wire_unwrap(int *fd)
{
    PbWireMessage message;
    int type = 0;
    socklen_t size = sizeof type;

    if (getsockopt(*fd, SOL_SOCKET, SO_TYPE, &type, &size) < 0 || type != SOCK_SEQPACKET)
        return true;
    receive(*fd, &message, MSG_PEEK | MSG_DONTWAIT);
    pb_fd_close(fd);
    *fd = message.fds[PB_SLOT_CHANNEL];
    return *fd >= 0;
}

void pb_wire_close(PbWireMessage *message)
{
    for (size_t slot = 0; slot < PB_SLOT_COUNT; slot++)
        pb_fd_close(&message->fds[slot]);
}

bool pb_wire_parse_spec(char *bytes, size_t length, PbWireSpec *spec)
{
    const char *end = bytes + length;
    size_t strings = 0;

    for (size_t i = 0; i < length; i++)
        strings += bytes[i] == '\0';
    if (strings < 3 || end[-1] != '\0' || bytes[0] != '/')
        return false;

    char **next = calloc(strings, sizeof *next);
    char *search_path = strchr(bytes, '\0') + 1;
    *spec = (PbWireSpec){.directory = bytes, .search_path = search_path, .environment = next};
    for (char *at = strchr(search_path, '\0') + 1; next && at < end; at = strchr(at, '\0') + 1) {
        if (*at == '\0' && !spec->words)
            spec->words = ++next;
        else
            *next++ = at;
    }
    if (!spec->words)
        free(spec->environment);
    return spec->words != NULL;
}
