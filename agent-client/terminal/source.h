/* Standard input, which others may go on reading after this process. It can be looked at without
 * taking, where it is a pipe, a socket or a file. A terminal or another character device loses what
 * is looked at. */
#pragma once

#include <glib.h>

enum {
    PB_SOURCE_CHUNK_BYTES = 1024 * 1024,
};

typedef struct PbSource PbSource;

/* Whether a caller who has not said so can have meant it as input: not a terminal, not /dev/null,
 * and not a socket that has ended. */
gboolean pb_source_is_offered(void);

/* Fails for what can never be read, such as a directory. */
PbSource *pb_source_open(GError **error);
void pb_source_free(PbSource *source);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(PbSource, pb_source_free)

typedef struct {
    const char *bytes; /* until the next call */
    gsize length;
    gboolean last; /* the input ends after these bytes, of which there may be none */
} PbSourceChunk;

/* For when poll() has found it readable. Returns 0 or an errno, which may be EAGAIN. */
int pb_source_peek(PbSource *source, PbSourceChunk *chunk);

/* Takes the first `length` bytes of the last chunk. It never waits. */
void pb_source_take(PbSource *source, gsize length);
