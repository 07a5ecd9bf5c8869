#include "execute/opener.h"

#include "base/text.h"
#include "common/cleanup.h"
#include "common/walk.h"

#include <string.h>

struct PbOpener {
    PbChannel *channel;
    char *what;
    char *fault;
    gboolean direct;
    guint idle;
    PbOpenerHandler handler;
    gpointer data;
};

const char *pb_opener_describe(int cause)
{
    return cause == ESTALE ? "the directory has been moved or replaced since the plan entered it"
                           : pb_walk_strerror(cause);
}

static void report_fault(gpointer data)
{
    PbOpener *opener = data;

    opener->idle = 0;
    opener->handler(-1, NULL, &(PbFault){PB_ERROR_ESCALATOR_FAILED, opener->fault}, opener->data);
}

static void on_message(PbWireMessage *message, gpointer data)
{
    PbOpener *opener = data;

    pb_channel_listen(opener->channel, NULL, NULL);
    if (!message) {
        opener->fault = pb_channel_explain(opener->channel);
        report_fault(opener);
    } else if (message->header.type == PB_WIRE_OPENED && message->fds[PB_SLOT_CHANNEL] >= 0) {
        opener->direct = (message->header.flags & PB_WIRE_DIRECT) != 0;
        opener->handler(pb_fd_steal(&message->fds[PB_SLOT_CHANNEL]), NULL, NULL, opener->data);
    } else {
        const int cause = message->header.type == PB_WIRE_FAILED ? message->header.value : EINTR;
        g_autofree char *problem =
            g_strdup_printf("cannot %s: %s", opener->what, pb_opener_describe(cause));

        opener->handler(-1, problem, NULL, opener->data);
    }
}

static PbOpener *start(PbSite *site, const PbErrand *errand, const char *verb, const char *path,
                       gint64 deadline, PbOpenerHandler handler, gpointer data)
{
    PbWireMessage message = pb_wire_message(PB_WIRE_OPEN, 0, 0);
    PbOpener *opener = g_new0(PbOpener, 1);
    g_autofree char *quoted = pb_text_quote(path);
    g_autoptr(GError) error = NULL;

    opener->what = g_strdup_printf("%s %s as %s", verb, quoted, errand->account->name);
    opener->handler = handler;
    opener->data = data;
    message.header.flags = PB_WIRE_PARCEL;
    message.header.milliseconds = pb_site_tell_deadline(site, deadline);
    opener->channel = pb_site_send(site, errand, message, &error);
    if (opener->channel) {
        pb_channel_listen(opener->channel, on_message, opener);
    } else {
        opener->fault = g_strdup(error->message);
        opener->idle = g_idle_add_once(report_fault, opener);
    }
    return opener;
}

PbOpener *pb_opener_open_file(PbSite *site, const PbFile *file, const PbAnchor *anchor,
                              gint64 deadline, PbOpenerHandler handler, gpointer data)
{
    const char *workspace = file->context->workspace;
    const char *const words[] = {
        PB_FILE_MODE_NAMES[file->mode],
        workspace ? workspace : file->path,
        workspace ? file->path + strlen(PB_SANDBOX_WORKSPACE "/") : NULL,
        NULL,
    };
    const PbErrand errand = {file->account, file->escalated, *anchor, words, file->umask};

    return start(site, &errand, "open", file->path, deadline, handler, data);
}

PbOpener *pb_opener_open_workspace(PbSite *site, const PbStep *step, gint64 deadline,
                                   PbOpenerHandler handler, gpointer data)
{
    const char *path = step->context->workspace ? step->context->workspace : step->path;
    const char *const words[] = {"workspace", path, NULL};
    const PbErrand errand = {step->account, step->escalated, PB_NO_ANCHOR, words};

    return start(site, &errand, "open", path, deadline, handler, data);
}

PbOpener *pb_opener_open_directory(PbSite *site, const PbAccount *account, gboolean escalated,
                                   const char *path, const PbAnchor *anchor, gint64 deadline,
                                   PbOpenerHandler handler, gpointer data)
{
    const char *const words[] = {"directory", path, NULL};
    const PbErrand errand = {account, escalated, *anchor, words};

    return start(site, &errand, "enter the directory", path, deadline, handler, data);
}

gboolean pb_opener_was_direct(const PbOpener *opener)
{
    return opener->direct;
}

void pb_opener_free(PbOpener *opener)
{
    g_clear_handle_id(&opener->idle, g_source_remove);
    g_clear_pointer(&opener->channel, pb_channel_free);
    g_free(opener->fault);
    g_free(opener->what);
    g_free(opener);
}
