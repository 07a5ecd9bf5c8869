/* The input is what a client writes before it closes its socket. However that is cut into pieces,
 * the steps get exactly the frames' bytes, and the input is whole only after an empty frame. */
#include "common/feed.h"
#include "tests/fuzz/helpers.h"

static int client_fd;

/* The helper's own descriptors are the fuzzer's here. */
#define PB_FEED_CLIENT_FD client_fd
#define PB_FEED_DAEMON_FD (-1)
#define main feed_main
int main(int argc, char **argv);
#include "helpers/feed.c" /* NOLINT(bugprone-suspicious-include) */

static InputState decode(const char *bytes, gsize length, GString *out)
{
    for (PbFeedLength header; length >= sizeof header;) {
        memcpy(&header, bytes, sizeof header);
        if (header == 0)
            return INPUT_WHOLE;

        const gsize count = MIN(be32toh(header), length - sizeof header);
        g_string_append_len(out, bytes + sizeof header, (gssize)count);
        bytes += sizeof header + count;
        length -= sizeof header + count;
    }
    return INPUT_CUT;
}

static void hear_all(Feed *feed, GString *out)
{
    while (feed->state == INPUT_OPEN && poll(&(struct pollfd){client_fd, POLLIN}, 1, 0) == 1) {
        hear_client(feed);
        g_string_append_len(out, feed->buffer + feed->from, (gssize)(feed->to - feed->from));
        feed->from = feed->to;
    }
}

static InputState carry(bool framed, const char *bytes, gsize length, gsize piece, GString *out)
{
    g_autofree Feed *feed = g_new0(Feed, 1);
    int sockets[2];

    g_assert_no_errno(socketpair(AF_UNIX, SOCK_STREAM, 0, sockets));
    client_fd = sockets[1];
    feed->framed = framed;
    for (gsize sent = 0; sent < length && feed->state == INPUT_OPEN; sent += piece) {
        piece = MIN(piece, length - sent);
        g_assert_cmpint(send(sockets[0], bytes + sent, piece, MSG_DONTWAIT), ==, piece);
        hear_all(feed, out);
    }
    close(sockets[0]);
    hear_all(feed, out);
    close(sockets[1]);
    return feed->state;
}

void pbt_check_feed(char *bytes, gsize length)
{
    const gsize piece = 1 + (length % 23);
    g_autoptr(GString) expected = g_string_new(NULL);
    g_autoptr(GString) framed = g_string_new(NULL);
    g_autoptr(GString) plain = g_string_new(NULL);

    g_assert_cmpint(carry(true, bytes, length, piece, framed), ==, decode(bytes, length, expected));
    g_assert_cmpmem(framed->str, framed->len, expected->str, expected->len);
    g_assert_cmpint(carry(false, bytes, length, piece, plain), ==, INPUT_WHOLE);
    g_assert_cmpmem(plain->str, plain->len, bytes, length);
}
