/* What a command runs besides its own program: it follows the arguments through the catalogue, from
 * wrapper to wrapped program, and to the files that those run.
 *
 * It trusts no argument, and does no I/O but through its caller's function. Its work is bounded
 * for a whole request, and a step that it could not follow to the end is opaque and changeable. */
#pragma once

#include "plan/bound/facts.h"
#include "plan/language/compile.h"

#include <limits.h>

enum {
    PB_MAX_ROWS_PER_STEP = 16, /* wrappers, programs and their commands */
    PB_MAX_LOOKS = 8192,       /* for one request */
    PB_BYTES_PER_LOOK = 64,    /* a longer path counts as several */
};

typedef enum {
    PB_SIGHT_MISSING,
    PB_SIGHT_HIDDEN,
    PB_SIGHT_FILE,
    PB_SIGHT_PROGRAM, /* a file that the identity may execute */
    PB_SIGHT_DIRECTORY,
    PB_SIGHT_STREAM, /* a device, pipe or socket, or anything under /proc */
} PbSightKind;

typedef struct {
    PbSightKind kind;
    gboolean changeable; /* as far as the path could be followed */
    char real_name[NAME_MAX + 1];
} PbSight;

/* `path` is absolute and shorter than PATH_MAX. It may hold links and "..". */
typedef PbSight (*PbLook)(const char *path, uid_t identity);

/* Fills in the `reach` of each command's program, which has been looked for already. */
void pb_reach_trace(PbFacts *facts, const PbCompiled *compiled, const char *search_path,
                    PbLook look);
