/* The first byte says how many descriptors go along with the rest, as one packet. The receiver
 * takes exactly the well-formed packets, puts each descriptor in its slot, and leaks none. The same
 * bytes, read as a step's spec, are either refused or accounted for to the last one. */
#include "common/cleanup.h"
#include "common/wire.h"

#include <fcntl.h>
#include <glib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/socket.h>

enum {
    MOST_FDS = PB_SLOT_COUNT + 4,
    WATCHED_FDS = 64,
};

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static int sockets[2];
static int marked[MOST_FDS]; /* each file's offset is its index */

static void set_up(void)
{
    g_assert_no_errno(socketpair(AF_UNIX, SOCK_SEQPACKET, 0, sockets));
    for (int i = 0; i < MOST_FDS; i++) {
        marked[i] = memfd_create("marked", 0);
        g_assert_cmpint(lseek(marked[i], i, SEEK_SET), ==, i);
    }
}

static int count_open(void)
{
    int count = 0;

    for (int fd = 0; fd < WATCHED_FDS; fd++)
        count += fcntl(fd, F_GETFD) >= 0;
    return count;
}

static void send_packet(const uint8_t *bytes, size_t length, size_t fds)
{
    union {
        struct cmsghdr part;
        char bytes[CMSG_SPACE(sizeof marked)];
    } control = {.bytes = {0}};
    struct iovec data = {(void *)bytes, length};
    const struct msghdr packet = {.msg_iov = &data,
                                  .msg_iovlen = 1,
                                  .msg_control = &control,
                                  .msg_controllen = fds ? CMSG_SPACE(fds * sizeof(int)) : 0};

    control.part = (struct cmsghdr){
        .cmsg_len = CMSG_LEN(fds * sizeof(int)), .cmsg_level = SOL_SOCKET, .cmsg_type = SCM_RIGHTS};
    memcpy(control.bytes + CMSG_LEN(0), marked, fds * sizeof(int));
    g_assert_cmpint(sendmsg(sockets[0], &packet, 0), ==, length);
}

static void assert_slots(const PbWireMessage *message, uint32_t slots)
{
    off_t next = 0;

    for (int slot = 0; slot < PB_SLOT_COUNT; slot++) {
        if (slots & (1U << slot)) {
            g_assert_cmpint(lseek(message->fds[slot], 0, SEEK_CUR), ==, next++);
            g_assert_cmpint(fcntl(message->fds[slot], F_GETFD), ==, FD_CLOEXEC);
        } else {
            g_assert_cmpint(message->fds[slot], ==, -1);
        }
    }
}

static void assert_receiving(const uint8_t *bytes, size_t length, size_t fds)
{
    const int open_before = count_open();
    PbWireHeader header = {0};
    PbWireMessage message;

    memcpy(&header, bytes, MIN(length, sizeof header));
    const bool sound = length == sizeof header && header.version == PB_WIRE_VERSION &&
                       header.slots < 1U << PB_SLOT_COUNT &&
                       (size_t)__builtin_popcount(header.slots) == fds;

    send_packet(bytes, length, fds);
    g_assert_cmpint(pb_wire_receive(sockets[1], &message), ==, sound ? 1 : length ? -1 : 0);
    assert_slots(&message, sound ? header.slots : 0);
    if (sound) {
        PbWireMessage echo;

        g_assert_true(pb_wire_send(sockets[1], &message));
        g_assert_cmpint(pb_wire_receive(sockets[0], &echo), ==, 1);
        g_assert_cmpmem(&echo.header, sizeof header, &header, sizeof header);
        assert_slots(&echo, header.slots);
        pb_wire_close(&echo);
    }
    pb_wire_close(&message);
    g_assert_cmpint(count_open(), ==, open_before);
}

static void append_strings(GString *out, const char *const *strings)
{
    for (; *strings; strings++)
        g_string_append_len(out, *strings, (gssize)strlen(*strings) + 1);
}

static void assert_spec(const uint8_t *bytes, size_t length)
{
    g_autofree char *copy = g_memdup2(bytes, length);
    g_autoptr(GString) again = g_string_new(NULL);
    PbWireSpec spec;

    if (length == 0 || !pb_wire_parse_spec(copy, length, &spec))
        return;
    g_assert_cmpint(spec.directory[0], ==, '/');
    g_assert_false(g_strv_contains((const char *const *)spec.environment, ""));
    append_strings(again, (const char *const[]){spec.directory, spec.search_path, NULL});
    append_strings(again, (const char *const *)spec.environment);
    g_string_append_c(again, '\0');
    append_strings(again, (const char *const *)spec.words);
    g_assert_cmpmem(again->str, again->len, bytes, length);
    free(spec.environment);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    if (sockets[0] == sockets[1])
        set_up();
    if (size > 0)
        assert_receiving(data + 1, size - 1, data[0] % (MOST_FDS + 1));
    assert_spec(data, size);
    return 0;
}
