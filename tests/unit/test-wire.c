/* The protocol between the daemon and its helpers. */
#include "common/cleanup.h"
#include "common/wire.h"

#include <fcntl.h>
#include <glib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/socket.h>

static int sockets[2];

static void connect_sockets(void)
{
    g_assert_no_errno(socketpair(AF_UNIX, SOCK_SEQPACKET, 0, sockets));
}

static void close_sockets(void)
{
    pb_fd_close(&sockets[0]);
    pb_fd_close(&sockets[1]);
}

/* Helpers have to go on understanding the daemons that were released. */
static void test_version_1_keeps_its_layout_and_numbers(void)
{
    const uint32_t words[] = {1, 2, 0x29, 0, (uint32_t)-5, 6};
    const uint64_t long_words[] = {1000, 1ULL << 40};
    PbWireMessage message = pb_wire_message(PB_WIRE_START, -5, 6);
    char packet[64];

    message.header.flags = PB_WIRE_GUARD_PATHS | PB_WIRE_HOLD | PB_WIRE_TIMED_OUT;
    message.header.uid = 1000;
    message.header.milliseconds = 1ULL << 40;
    connect_sockets();
    g_assert_true(pb_wire_send(sockets[0], &message));
    g_assert_cmpint(recv(sockets[1], packet, sizeof packet, 0), ==, 40);
    g_assert_cmpmem(packet, 24, words, sizeof words);
    g_assert_cmpmem(packet + 24, 16, long_words, sizeof long_words);
    g_assert_true(PB_WIRE_STOP == 5 && PB_WIRE_ENDED == 9 && PB_WIRE_VERDICT == 11);
    g_assert_true(PB_SLOT_SPEC == 5 && PB_SLOT_CHANNEL == 8 && PB_STAGE_OPEN == 5);
    g_assert_true(PB_WIRE_GUARD_PROGRAM == 2 && PB_WIRE_BACKGROUND == 4 && PB_WIRE_ANONYMOUS == 16);
    close_sockets();
}

/* Each file's offset is its slot. */
static PbWireMessage fill_slots(guint slots)
{
    PbWireMessage message = pb_wire_message(PB_WIRE_START, 0, 0);

    for (int slot = 0; slot < PB_SLOT_COUNT; slot++) {
        if (slots & (1U << slot)) {
            message.fds[slot] = memfd_create("slot", 0);
            g_assert_cmpint(lseek(message.fds[slot], slot, SEEK_SET), ==, slot);
        }
    }
    return message;
}

static void test_every_set_of_descriptors_arrives_in_its_slots(void)
{
    connect_sockets();
    for (guint slots = 0; slots < 1U << PB_SLOT_COUNT; slots++) {
        PbWireMessage message = fill_slots(slots);

        g_assert_true(pb_wire_send(sockets[0], &message));
        pb_wire_close(&message);
        g_assert_cmpint(pb_wire_receive(sockets[1], &message), ==, 1);
        for (int slot = 0; slot < PB_SLOT_COUNT; slot++) {
            const gboolean sent = (slots >> slot) & 1;

            g_assert_cmpint(lseek(message.fds[slot], 0, SEEK_CUR), ==, sent ? slot : -1);
            g_assert_cmpint(fcntl(message.fds[slot], F_GETFD), ==, sent ? FD_CLOEXEC : -1);
        }
        pb_wire_close(&message);
    }
    close_sockets();
}

static void send_raw(PbWireHeader header, size_t length, int fd, size_t copies)
{
    union {
        struct cmsghdr part;
        char bytes[CMSG_SPACE(16 * sizeof(int))];
    } control = {.part = {CMSG_LEN(copies * sizeof(int)), SOL_SOCKET, SCM_RIGHTS}};
    PbWireHeader padded[2] = {header};
    struct iovec data = {padded, length};
    const struct msghdr packet = {.msg_iov = &data,
                                  .msg_iovlen = 1,
                                  .msg_control = &control,
                                  .msg_controllen = control.part.cmsg_len};

    for (size_t i = 0; i < copies; i++)
        memcpy(control.bytes + CMSG_LEN(i * sizeof fd), &fd, sizeof fd);
    g_assert_cmpint(sendmsg(sockets[0], &packet, 0), ==, length);
}

static void test_a_malformed_message_is_refused_and_its_descriptors_closed(void)
{
    static const struct {
        uint32_t version;
        uint32_t slots;
        int extra_bytes;
        size_t fds;
    } CASES[] = {
        {0, 1, 0, 1},
        {2, 1, 0, 1},
        {1, 1, -1, 1},
        {1, 1, 1, 1},
        {1, 0, 0, 1},
        {1, 1, 0, 0},
        {1, 3, 0, 1},
        {1, 1 << PB_SLOT_COUNT, 0, 1},
        {1, (1 << PB_SLOT_COUNT) - 1, 0, PB_SLOT_COUNT + 1},
        {1, (2 << PB_SLOT_COUNT) - 1, 0, 16},
    };

    connect_sockets();
    for (gsize i = 0; i < G_N_ELEMENTS(CASES); i++) {
        const PbWireHeader header = {CASES[i].version, PB_WIRE_START, .slots = CASES[i].slots};
        PbWireMessage message;
        int ends[2];
        char byte;

        g_assert_no_errno(pipe2(ends, O_NONBLOCK));
        send_raw(header, sizeof header + CASES[i].extra_bytes, ends[1], CASES[i].fds);
        close(ends[1]);
        g_assert_true(pb_wire_receive(sockets[1], &message) == -1 && errno == EPROTO);
        g_assert_cmpint(message.fds[0], ==, -1);
        g_assert_cmpint(read(ends[0], &byte, 1), ==, 0);
        close(ends[0]);
    }
    close_sockets();
}

static void test_a_deaf_or_dead_peer_neither_blocks_nor_kills_the_sender(void)
{
    PbWireMessage message = pb_wire_message(PB_WIRE_STOP, 0, 0);

    connect_sockets();
    while (pb_wire_send(sockets[0], &message))
        continue;
    g_assert_true(errno == EAGAIN);
    close_sockets();
    connect_sockets();
    pb_fd_close(&sockets[1]);
    g_assert_true(!pb_wire_send(sockets[0], &message) && errno == EPIPE);
    g_assert_cmpint(pb_wire_receive(sockets[0], &message), ==, 0);
    close_sockets();
}

static void test_a_spec_keeps_empty_words_and_needs_its_end(void)
{
    static const char BYTES[] = "/srv\0/bin\0A=1\0B=\0\0echo\0\0x";
    char relative[] = "srv\0/bin\0";
    PbWireSpec spec;

    for (size_t length = 1; length <= sizeof BYTES; length++) {
        g_autofree char *bytes = g_memdup2(BYTES, length);
        const bool whole = bytes[length - 1] == '\0' && memmem(bytes, length, "=\0\0", 3);

        g_assert_cmpint(pb_wire_parse_spec(bytes, length, &spec), ==, whole);
        if (!whole)
            continue;
        g_assert_cmpstr(spec.directory, ==, "/srv");
        g_assert_cmpstr(spec.search_path, ==, "/bin");
        g_assert_cmpstrv(spec.environment, ((const char *[]){"A=1", "B=", NULL}));
        if (length == sizeof BYTES)
            g_assert_cmpstrv(spec.words, ((const char *[]){"echo", "", "x", NULL}));
        free(spec.environment);
    }
    g_assert_false(pb_wire_parse_spec(relative, sizeof relative, &spec));
    g_assert_false(pb_wire_parse_spec(relative, 0, &spec));
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/wire/version-1-keeps-its-layout-and-numbers",
                    test_version_1_keeps_its_layout_and_numbers);
    g_test_add_func("/wire/every-set-of-descriptors-arrives-in-its-slots",
                    test_every_set_of_descriptors_arrives_in_its_slots);
    g_test_add_func("/wire/a-malformed-message-is-refused-and-its-descriptors-closed",
                    test_a_malformed_message_is_refused_and_its_descriptors_closed);
    g_test_add_func("/wire/a-deaf-or-dead-peer-neither-blocks-nor-kills-the-sender",
                    test_a_deaf_or_dead_peer_neither_blocks_nor_kills_the_sender);
    g_test_add_func("/wire/a-spec-keeps-empty-words-and-needs-its-end",
                    test_a_spec_keeps_empty_words_and_needs_its_end);
    return g_test_run();
}
