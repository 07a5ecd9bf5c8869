/* The functions of expressions. Each is pure, trusts no argument, and pays for what it makes. None
 * reads its arguments as anything but text, a number or a pattern. */
#pragma once

#include <glib.h>

enum {
    PB_ANY_ARGUMENTS = 65535,
};

/* One call, once its arguments are worked out. */
typedef struct {
    const GPtrArray *const *lists;
    const char *const *texts; /* the same, each joined by spaces; NULL for one that is absent */
    guint count;
    int variant; /* the row's */
    GPtrArray *result;
    gssize *work; /* what is left */
    GError **error;
} PbApplication;

typedef enum {
    PB_FORM_PLAIN,
    PB_FORM_INFIX, /* only in how it is shown */
    /* The evaluator does these itself, since they hand down that a pattern is wanted. */
    PB_FORM_JOIN,
    PB_FORM_LIST,
    PB_FORM_WORD,
    PB_FORM_SPLIT,
    PB_FORM_WILD,
    PB_FORM_IF,
} PbForm;

typedef struct {
    const char *name;
    guint least; /* arguments */
    guint most;
    gboolean (*apply)(PbApplication *call);
    int variant;
    gboolean takes_pattern; /* as its second argument */
    PbForm form;
} PbFunction;

/* Takes `word`. Each of these returns FALSE once the work is used up. */
gboolean pb_application_add(PbApplication *call, char *word);
gboolean pb_application_add_number(PbApplication *call, gint64 number);
