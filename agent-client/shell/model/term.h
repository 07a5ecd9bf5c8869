/* What a word comes to: text that is known now, or an expression of the plan language over values
 * that are known only when the plan runs. Whatever can be worked out is worked out as the term is
 * made, by the broker's own evaluator. A term never changes, and the arena owns it. */
#pragma once

#include "agent-client/shell/model/scope.h"
#include "plan/language/evaluate.h"

#include <json-glib/json-glib.h>

/* What holds for a term, whatever its values come to. */
typedef enum {
    PB_TERM_SINGLE = 1 << 0,  /* exactly one string */
    PB_TERM_TAME = 1 << 1,    /* with nothing that a glob would act on */
    PB_TERM_NUMERIC = 1 << 2, /* a decimal number, as arithmetic writes it */
    PB_TERM_STABLE = 1 << 3,  /* reads no value that a later node sets anew */
    PB_TERM_CLOSED = 1 << 4,  /* reads no value at all */
    PB_TERM_PLAIN = 1 << 5,   /* has no "split" or "wild" that still waits for its word */

    PB_TERM_LIKELY = 1 << 6, /* its guess is what the machine says now, so it seldom fails */

    PB_TERM_NUMBER_TRAITS = PB_TERM_SINGLE | PB_TERM_TAME | PB_TERM_NUMERIC,
} PbTermTrait;

/* A name in the plan's table of values, or a label. It is spelled once the plan is whole. */
struct PbCell {
    const char *hint;
    const char *name;
    PbCellStore *entry; /* what a variable's cell holds as its shell starts */
};

/* One way in which a cell gets its value. The plan has only those that something reads. */
struct PbCellStore {
    PbCell *cell;
    const PbTerm *term; /* for a `let`, */
    JsonObject *node;   /* or a node that does nothing else, */
    GPtrArray
        *inputs; /* or whichever of these PbCellStores came last, or none: a node that stays */
    GPtrArray *choices; /* all the known PbTerms that it can be, or NULL */
    gconstpointer loop; /* whose rounds meet in it */
};

struct PbTerm {
    PbExpression expression; /* its arguments are PbTerms too */
    PbCellStore *store;      /* of a value */
    unsigned traits;
    guint depth;
    gsize size;
};

const PbTerm *pb_term_text(const PbScope *scope, const char *text);
const PbTerm *pb_term_number(const PbScope *scope, gint64 number);
const PbTerm *pb_term_texts(const PbScope *scope, const char *const *texts);
const PbTerm *pb_term_value(const PbScope *scope, PbCellStore *store, unsigned traits);

/* A function of the plan language. An error in working it out is the compiler's. */
const PbTerm *pb_term_apply(const PbScope *scope, const char *function,
                            const PbTerm *const *arguments);
#define PB_TERM(scope, function, ...)                                                              \
    pb_term_apply(scope, function, (const PbTerm *const[]){__VA_ARGS__, NULL})
const PbTerm *pb_term_gather(const PbScope *scope, const char *function, const GPtrArray *terms);
const PbTerm *pb_term_nothing(const PbScope *scope);

/* Pieces of a word that is not whole yet, so that blanks at their edges still count. */
const PbTerm *pb_term_group(const PbScope *scope, const GPtrArray *pieces);

const PbTerm *pb_term_and(const PbScope *scope, const PbTerm *one, const PbTerm *other);
const PbTerm *pb_term_or(const PbScope *scope, const PbTerm *one, const PbTerm *other);

gboolean pb_term_has(const PbTerm *term, unsigned traits);
gboolean pb_term_is(const PbTerm *term, const char *function);

/* Whether it is a text or a list of texts. */
gboolean pb_term_is_known(const PbTerm *term);

/* NULL unless it is one known text. */
const char *pb_term_get_text(const PbTerm *term);

/* The known text that it starts with. */
const char *pb_term_get_prefix(const PbTerm *term);

/* One text: what follows the first `length` bytes of that prefix. */
const PbTerm *pb_term_drop_prefix(const PbScope *scope, const PbTerm *term, gsize length);

/* The members of a list, or else the term itself. */
GPtrArray *pb_term_get_items(const PbScope *scope, const PbTerm *term);
/* The same for the pieces of a "join". */
const GPtrArray *pb_term_get_pieces(const PbScope *scope, const PbTerm *term);

/* Whether both are the same term, or the same known texts. Either may be NULL. */
gboolean pb_term_equal(const PbTerm *one, const PbTerm *other);

/* The strings that the term comes to if each value is the expected one, or NULL. */
GPtrArray *pb_term_guess(const PbScope *scope, const PbTerm *term, PbWant want);
const char *pb_term_guess_text(const PbScope *scope, const PbTerm *term);

/* Notes what the term of a value is expected to be. `strings` may be NULL. */
void pb_term_expect(const PbScope *scope, const PbTerm *value, const GPtrArray *strings);

/* The first value that it reads, or NULL. */
const PbTerm *pb_term_find_value(const PbTerm *term);
const PbTerm *pb_term_replace(const PbScope *scope, const PbTerm *term, const PbTerm *value,
                              const PbTerm *replacement);

PbCell *pb_cell_new(const PbScope *scope, const char *hint);
PbCellStore *pb_cell_store_new(const PbScope *scope, PbCell *cell, const PbTerm *term);
