/* Writes a text into a pipe without a process, and never waits for the reader. */
#pragma once

#include <glib.h>

typedef struct PbPrinter PbPrinter;

/* Called once, from the main loop. `cause` is 0 or an errno. It may free the printer. */
typedef void (*PbPrinterHandler)(int cause, gpointer data);

/* `pipe` stays the caller's. */
PbPrinter *pb_printer_start(int pipe, const char *text, PbPrinterHandler handler, gpointer data,
                            GError **error);
void pb_printer_free(PbPrinter *printer);
