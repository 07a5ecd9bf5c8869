/* Reads a program's arguments by its row of the catalogue. Pure, and linear in their length.
 *
 * It trusts the row and no argument. An option that the row does not list may or may not take a
 * value, so the word after it is read both ways: whatever the program could take for one of the
 * row's options, or for its first operand, is reported as that. */
#pragma once

#include "plan/bound/catalogue-row.h"

typedef struct {
    const char *text; /* empty for an option that has none */
    guint traits;     /* a bit for each trait that names the option */
} PbOptionValue;

typedef struct {
    const char *const *word; /* its place in the arguments */
    /* How many operands come before it. The two differ after an option that is not listed. */
    guint least;
    guint most;
} PbOperand;

typedef struct {
    GArray *values;   /* PbOptionValue */
    GArray *operands; /* PbOperand */
    guint sure_operands;
    /* A bit for each trait: one of its `with` may be given, and one of its `without` surely is. */
    guint with;
    guint without;
    gboolean has_unlisted;
} PbArguments;

/* `words` follow the name of the program or command. `parent` is the row whose options are known
 * too, or NULL. The result borrows the words. */
PbArguments *pb_arguments_read(const PbCatalogueRow *row, const PbCatalogueRow *parent,
                               const char *const *words);
void pb_arguments_free(PbArguments *arguments);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(PbArguments, pb_arguments_free)
