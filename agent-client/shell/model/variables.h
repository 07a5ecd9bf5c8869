/* What a shell holds at one place in a script. Plain data, which state.h works on. */
#pragma once

#include <glib.h>

enum {
    PB_SHOWN_NAME_BYTES = 40, /* of a variable's name, in an error */
};

typedef struct PbVariable PbVariable;
struct PbVariable {
    const char *name;
    const char *value; /* NULL while unset */
    gboolean exported;
    gboolean inherited; /* the script has not touched it, so steps do not get it from the plan */
    gboolean unsure;
    guint height;            /* the length of the list from here */
    const PbVariable *older; /* states share their older entries; the newest of a name counts */
};

typedef enum {
    PB_SET_ERREXIT = 1 << 0,
    PB_SET_NOUNSET = 1 << 1,
    PB_SET_PIPEFAIL = 1 << 2,
} PbSetOption;

/* All zero is the state of a place that is never reached. */
typedef struct {
    gboolean reached;
    const char *cwd; /* NULL when unsure */
    gboolean cwd_is_explicit;
    const PbVariable *variables;
    unsigned options;
    unsigned unsure_options;
} PbState;
