/* Turns what a caller asks for, on a command line or in a tool call, into a request. It takes the
 * directory, umask, PATH and variables of this process, so for another host it runs there: callers
 * use pb_prepare_draft(). */
#pragma once

#include "base/audience.h"

#include <json-glib/json-glib.h>

/* Strings are owned, and NULL where not given. Each member but the last two has a row in pack.c. */
typedef struct {
    /* Exactly one of these three */
    char *json; /* a request or a bare plan */
    GStrv argv;
    char *script;
    gboolean allow_opaque;

    char *user; /* "root", or another name */
    char *cwd;  /* may be relative, or start with "~" */
    char *reason;
    char *label;
    char *id;
    char *fallback_id; /* used where neither `id` nor `json` gives one */
    int timeout;       /* 0 is the default */
    gboolean no_ask;
    gboolean forward_stdin;
    char *terminal;          /* the steps get one, and this is its TERM, which may be empty */
    gboolean reads_profiles; /* as in PbShellOptions */

    gboolean allow_background;
    char *sandbox; /* the workspace */
    gboolean network;
    char *memory;
    int cpu_percent;
    int tasks;

    GStrv keep;
    gboolean atomic;
    char *after_undo; /* shell syntax */
    int confirm;

    PbAudience audience;
    const char *parent; /* borrowed */
} PbInput;

void pb_input_clear(PbInput *input);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(PbInput, pb_input_clear)

typedef struct {
    char *request;        /* JSON text */
    GStrv notes;          /* sentences for the caller, from an older planctl on another host */
    gboolean reads_stdin; /* the plan has "with-stdin-from" the requester */
} PbDraft;

void pb_draft_free(PbDraft *prepared);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(PbDraft, pb_draft_free)

/* Whether a plan, which need not be valid, has "with-stdin-from" the requester. */
gboolean pb_input_plan_reads_stdin(JsonObject *node);

/* For `terminal`. */
char *pb_input_name_terminal(void);

/* Safe in any thread. */
PbDraft *pb_input_to_draft(const PbInput *input, GError **error);
