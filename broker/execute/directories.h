/* The working directories of a run. Each is opened as its chdir is reached, and held by descriptor
 * until the last step or file that needs it is past, so that no mount stays busy for longer.
 *
 * The requester opens it, and any step may then start there, as under sudo. Only where the
 * requester cannot does a step's own identity open it, and then no other identity gains by that.
 *
 * One that depends on a value is opened only when it is needed, and again when its path changes. */
#pragma once

#include "execute/opener.h"

/* A step or file on its way to its directory. */
typedef struct PbVisit PbVisit;

/* Either `anchor`, which is good until the handler returns, or why there is none. The visit is
 * over then. Never called before the visit is returned. */
typedef void (*PbVisitHandler)(const PbAnchor *anchor, const char *problem, const PbFault *fault,
                               gpointer data);

PbDirectories *pb_directories_new(PbSite *site);

/* Only once no visit is left. */
void pb_directories_free(PbDirectories *directories);

PbVisit *pb_directories_visit_step(PbDirectories *directories, const PbStep *step, gint64 deadline,
                                   PbVisitHandler handler, gpointer data);
PbVisit *pb_directories_visit_file(PbDirectories *directories, const PbFile *file, gint64 deadline,
                                   PbVisitHandler handler, gpointer data);
void pb_visit_cancel(PbVisit *visit);

/* The steps beneath `flow` have run, or will not, in this round of the loops around it. */
void pb_directories_pass(PbDirectories *directories, const PbFlow *flow);
/* A round of `loop` begins, in which each chdir beneath it is reached anew. */
void pb_directories_renew(PbDirectories *directories, const PbFlow *loop);
