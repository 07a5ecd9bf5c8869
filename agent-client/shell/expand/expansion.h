/* The expansion of one command's words. It can change variables, and it can need nodes that run
 * before the command: for a substitution, a glob, or an error that ends the shell. */
#pragma once

#include "agent-client/shell/model/term.h"

typedef enum {
    PB_CONTEXT_FIELDS,  /* split and globbed */
    PB_CONTEXT_OPERAND, /* the same, and plain text is split too, as in ${NAME:-a b} */
    PB_CONTEXT_TEXT,
    PB_CONTEXT_PATTERN,
} PbWordContext;

typedef struct PbExpansion PbExpansion;
struct PbExpansion {
    PbScope *scope;
    PbState state;
    JsonObject *prelude;
    const PbTerm *status; /* of the last substitution, or NULL */
    const char *hint;     /* the variable that the result is for, or NULL */
    gboolean tolerates_unset;
    gboolean skips_globs;
    gboolean names_itself; /* $0 goes only into a message, so the shell's name will do */
    gboolean assigns;      /* so a term must keep the value that it had when it was read */
    gboolean has_ended;    /* the prelude surely leaves the shell */

    /* Words and commands hold each other. These lead back to the modules above. */
    GPtrArray *(*expand)(PbExpansion *expansion, const PbWord *word, PbWordContext context);
    const PbTerm *(*substitute)(PbExpansion *expansion, const PbWordPart *part);
    gconstpointer descent;
};

void pb_expansion_add(PbExpansion *expansion, JsonObject *node);

/* Ends the shell with `message` where `condition` holds, as an error in an expansion does. */
void pb_expansion_fail_if(PbExpansion *expansion, const PbTerm *condition, const PbTerm *message);

/* A variable or special parameter as a list, which is empty if it is not set. NULL if it surely is
 * not. */
const PbTerm *pb_expansion_read(PbExpansion *expansion, gsize offset, const char *name);

/* The same for $NAME, which is an array's first item. */
const PbTerm *pb_expansion_read_scalar(PbExpansion *expansion, gsize offset, const char *name);

/* Assigns to NAME, or to NAME[index]. Returns the new value. `index` may be NULL. */
const PbTerm *pb_expansion_assign(PbExpansion *expansion, const char *name, const PbTerm *index,
                                  const PbTerm *value);

/* $IFS, or NULL for the usual one. */
const PbTerm *pb_expansion_get_separators(PbExpansion *expansion);
const PbTerm *pb_expansion_split(PbExpansion *expansion, const PbTerm *term);
