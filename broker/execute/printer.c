#include "execute/printer.h"

#include "spawn/sealed-file.h"

#include <errno.h>
#include <fcntl.h>
#include <glib-unix.h>
#include <string.h>

struct PbPrinter {
    int text;
    off_t offset;
    gsize length;
    guint watch;
    PbPrinterHandler handler;
    gpointer data;
};

/* Steps share the pipe's flags and expect it to block, which only splice(2) can override. */
static gboolean on_room(int pipe, GIOCondition condition, gpointer data)
{
    PbPrinter *printer = data;
    const gssize moved = splice(printer->text, &printer->offset, pipe, NULL,
                                printer->length - (gsize)printer->offset, SPLICE_F_NONBLOCK);

    if (moved < 0 ? errno == EAGAIN : (gsize)printer->offset < printer->length)
        return G_SOURCE_CONTINUE;
    printer->watch = 0;
    printer->handler(moved < 0 ? errno : 0, printer->data);
    return G_SOURCE_REMOVE;
}

PbPrinter *pb_printer_start(int pipe, const char *text, PbPrinterHandler handler, gpointer data,
                            GError **error)
{
    const PbPrinter model = {
        pb_sealed_file_new(text, strlen(text), error), 0, strlen(text), 0, handler, data};

    if (model.text < 0)
        return NULL;

    PbPrinter *printer = g_memdup2(&model, sizeof model);

    printer->watch = g_unix_fd_add(pipe, G_IO_OUT, on_room, printer);
    return printer;
}

void pb_printer_free(PbPrinter *printer)
{
    g_clear_handle_id(&printer->watch, g_source_remove);
    close(printer->text);
    g_free(printer);
}
