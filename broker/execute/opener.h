/* Has a helper open one file, directory or workspace, as the identity in force there. */
#pragma once

#include "execute/outcome.h"
#include "execute/site.h"

typedef struct PbOpener PbOpener;

/* Either `fd`, which the handler takes, or -1 and why not: `problem` when it lies with the file,
 * `fault` when it lies with the broker. Never called before the opener is returned. */
typedef void (*PbOpenerHandler)(int fd, const char *problem, const PbFault *fault, gpointer data);

/* `deadline` is by the site's clock. A file comes in a parcel (see wire.h). */
PbOpener *pb_opener_open_file(PbSite *site, const PbFile *file, const PbAnchor *anchor,
                              gint64 deadline, PbOpenerHandler handler, gpointer data);
PbOpener *pb_opener_open_workspace(PbSite *site, const PbStep *step, gint64 deadline,
                                   PbOpenerHandler handler, gpointer data);
PbOpener *pb_opener_open_directory(PbSite *site, const PbAccount *account, gboolean escalated,
                                   const char *path, const PbAnchor *anchor, gint64 deadline,
                                   PbOpenerHandler handler, gpointer data);

/* For the handler: whether no link led to the directory. */
gboolean pb_opener_was_direct(const PbOpener *opener);

/* Also gives up an open that has not answered. */
void pb_opener_free(PbOpener *opener);

/* Words for the errno of a helper that could not open or enter something. */
const char *pb_opener_describe(int cause);
