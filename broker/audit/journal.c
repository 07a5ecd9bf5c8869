#include "audit/journal.h"

#include "common/cleanup.h"
#include "spawn/sealed-file.h"

#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>

enum {
    PATIENCE_SECONDS = 10,
    RETRY_MILLISECONDS = 5,
    MAX_DATAGRAM_BYTES = 64 * 1024,
};

typedef struct {
    GString *record;
    gint64 deadline;
    gboolean taken;
    PbJournalHandler handler;
    gpointer data;
} Entry;

static const struct sockaddr_un JOURNALD = {AF_UNIX, "/run/systemd/journal/socket"};

static int journal = -1;
static GQueue waiting = G_QUEUE_INIT;
static guint retry_timer;

void pb_journal_add(GString *record, const char *name, const char *value)
{
    if (!value)
        return;

    const guint64 length = GUINT64_TO_LE(strlen(value));
    g_string_append_printf(record, "%s\n", name);
    g_string_append_len(record, (const char *)&length, sizeof length);
    g_string_append_printf(record, "%s\n", value);
}

void pb_journal_add_number(GString *record, const char *name, gint64 value)
{
    g_string_append_printf(record, "%s=%" G_GINT64_FORMAT "\n", name, value);
}

/* A long record goes as a sealed file. */
static gboolean transmit(const GString *record)
{
    union {
        struct cmsghdr header;
        char bytes[CMSG_SPACE(sizeof(int))];
    } control = {.header = {.cmsg_len = CMSG_LEN(sizeof(int)),
                            .cmsg_level = SOL_SOCKET,
                            .cmsg_type = SCM_RIGHTS}};
    struct iovec data = {record->str, record->len};
    struct msghdr packet = {.msg_name = (void *)&JOURNALD, .msg_namelen = sizeof JOURNALD};
    pb_autofd int file = -1;

    if (journal < 0)
        journal = socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    if (record->len <= MAX_DATAGRAM_BYTES) {
        packet.msg_iov = &data;
        packet.msg_iovlen = 1;
    } else {
        file = pb_sealed_file_new(record->str, record->len, NULL);
        memcpy(control.bytes + CMSG_LEN(0), &file, sizeof file);
        packet.msg_control = &control;
        packet.msg_controllen = sizeof control;
    }
    return sendmsg(journal, &packet, MSG_NOSIGNAL) >= 0;
}

static void announce(gpointer data)
{
    g_autofree Entry *entry = data;

    if (entry->handler)
        entry->handler(entry->taken, entry->data);
}

static void flush(gpointer unused)
{
    retry_timer = 0;
    while (!g_queue_is_empty(&waiting)) {
        Entry *entry = g_queue_peek_head(&waiting);

        entry->taken = transmit(entry->record);
        if (!entry->taken && g_get_monotonic_time() < entry->deadline) {
            retry_timer = g_timeout_add_once(RETRY_MILLISECONDS, flush, NULL);
            return;
        }
        g_queue_pop_head(&waiting);
        g_string_free(entry->record, TRUE);
        if (entry->handler)
            g_timeout_add_once(0, announce, entry);
        else
            announce(entry);
    }
}

void pb_journal_send(GString *record, PbJournalHandler handler, gpointer data)
{
    const Entry entry = {record, g_get_monotonic_time() + PATIENCE_SECONDS * G_TIME_SPAN_SECOND,
                         FALSE, handler, data};

    g_queue_push_tail(&waiting, g_memdup2(&entry, sizeof entry));
    if (!retry_timer)
        flush(NULL);
}
