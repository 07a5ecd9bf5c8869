#include "execute/printer.h"

#include "base/error.h"
#include "common/cleanup.h"
#include "execute/aside.h"
#include "execute/pipes.h"
#include "spawn/sealed-file.h"

#include <errno.h>
#include <fcntl.h>
#include <glib-unix.h>
#include <string.h>

struct PbPrinter {
    PbPrinterHandler handler; /* NULL once it is to be freed */
    gpointer data;
    gboolean is_busy; /* the rest is then the thread's */
    guint watch;
    int pipe;
    int text;
    off_t offset;
    gsize length;
    int cause;
};

static void begin_writing(PbPrinter *printer);

static gboolean has_more(const PbPrinter *printer)
{
    return printer->cause == EAGAIN ||
           (!printer->cause && (gsize)printer->offset < printer->length);
}

/* In a thread. Steps share the pipe's flags and expect it to block, which only splice(2) can
 * override. */
static void write_some(gpointer data)
{
    PbPrinter *printer = data;
    const gssize moved = splice(printer->text, &printer->offset, printer->pipe, NULL,
                                printer->length - (gsize)printer->offset, SPLICE_F_NONBLOCK);

    printer->cause = moved < 0 ? errno : 0;
    if (!has_more(printer))
        pb_fd_close(&printer->pipe);
}

static gboolean on_room(int pipe, GIOCondition condition, gpointer data)
{
    PbPrinter *printer = data;

    printer->watch = 0;
    begin_writing(printer);
    return G_SOURCE_REMOVE;
}

static void on_written(gpointer data)
{
    PbPrinter *printer = data;

    printer->is_busy = FALSE;
    if (!printer->handler)
        pb_printer_free(printer);
    else if (has_more(printer))
        printer->watch = g_unix_fd_add(printer->pipe, G_IO_OUT, on_room, printer);
    else
        printer->handler(printer->cause, printer->data);
}

static void begin_writing(PbPrinter *printer)
{
    printer->is_busy = TRUE;
    pb_aside_run(write_some, on_written, printer);
}

PbPrinter *pb_printer_start(int pipe, const char *text, PbPrinterHandler handler, gpointer data,
                            GError **error)
{
    pb_autofd int file = pb_sealed_file_new(text, strlen(text), error);

    if (file < 0)
        return NULL;

    const int copy = fcntl(pipe, F_DUPFD_CLOEXEC, 0);
    if (copy < 0) {
        pb_fail_errno(error, "hold a pipe");
        return NULL;
    }

    PbPrinter *printer = g_new(PbPrinter, 1);
    *printer = (PbPrinter){handler, data, .pipe = copy, .text = pb_fd_steal(&file),
                           .length = strlen(text)};
    begin_writing(printer);
    return printer;
}

void pb_printer_free(PbPrinter *printer)
{
    g_clear_handle_id(&printer->watch, g_source_remove);
    printer->handler = NULL;
    if (printer->is_busy)
        return;
    pb_pipe_close(&printer->pipe, 1);
    close(printer->text);
    g_free(printer);
}
