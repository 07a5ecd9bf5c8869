/* printf's formats and echo's escapes, and the output that they make. */
#pragma once

#include "agent-client/shell/compile/piece.h"

typedef struct {
    const PbScope *scope;
    const PbInvocation *call;
    JsonObject *before; /* makes values that the pieces read */
    JsonObject *nodes;  /* print what came before the pieces */
    GPtrArray *pieces;
    GString *bytes; /* come after the pieces */
} PbPrintout;

PbPrintout pb_printout_begin(const PbScope *scope, const PbInvocation *call);
void pb_printout_add(PbPrintout *output, const PbTerm *text);

/* Returns FALSE after a \c, which ends all output. */
gboolean pb_printout_add_text(PbPrintout *output, const char *text, gboolean escapes);

/* The nodes that print it all. Or else all of it as one term, which is NULL if it is not text. */
JsonObject *pb_printout_finish(PbPrintout *output);
const PbTerm *pb_printout_get_text(PbPrintout *output);

/* As echo -e reads a text that is not known now. */
const PbTerm *pb_format_unescape(const PbScope *scope, const PbTerm *text);

/* How many words one round of the format takes. */
guint pb_format_count(const char *format);

/* The words are one string each. Returns FALSE for what does not compile. */
gboolean pb_format_apply(PbPrintout *output, const char *format, const PbTerm *const *words);
