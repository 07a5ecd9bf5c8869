/* Has a helper open one file or workspace, as the identity in force there. */
#pragma once

#include "execute/outcome.h"
#include "execute/site.h"

typedef struct PbOpener PbOpener;

/* Either `fd`, which the handler takes, or -1 and why not: `problem` when it lies with the file,
 * `fault` when it lies with the broker. Never called before the opener is returned. */
typedef void (*PbOpenerHandler)(int fd, const char *problem, const PbFault *fault, gpointer data);

/* `deadline` is in g_get_monotonic_time()'s terms. */
PbOpener *pb_opener_open_file(PbSite *site, const PbFile *file, gint64 deadline,
                              PbOpenerHandler handler, gpointer data);
PbOpener *pb_opener_open_workspace(PbSite *site, const PbStep *step, gint64 deadline,
                                   PbOpenerHandler handler, gpointer data);

/* Also gives up an open that has not answered. */
void pb_opener_free(PbOpener *opener);

/* What a helper is told of `deadline`. It lies a little later, so the daemon acts first. */
guint64 pb_deadline_for_helper(gint64 deadline);
