/* The command line of one command, with its help. */
#pragma once

#include <glib.h>

/* Options with a text take this type. GOption would convert a string from the locale's character
 * set, and so refuse UTF-8 from an agent that has no locale. */
#define PB_OPTION_TEXT G_OPTION_ARG_FILENAME

typedef struct {
    /* In; marked for translation with N_() */
    const char *operands; /* as the help shows them */
    const char *summary;
    const char *examples;
    const GOptionEntry *entries; /* the command's own, or NULL */
    const GOptionEntry *shared;  /* more options, or NULL */
    gpointer data;               /* for their callbacks */
    int min_operands;
    int max_operands;
    gboolean has_json;
    /* Out */
    char *host;
    gboolean json;
    GStrv words; /* the operands */
} PbOptions;

/* Prints the help and exits when asked for it. `argv` is left as it is. */
gboolean pb_options_parse(PbOptions *options, int argc, char **argv, GError **error);

/* The index of the "--" that ends the options, or `argc`. An option's value is never that one. */
int pb_options_find_end(const PbOptions *options, int argc, char **argv);

void pb_options_clear(PbOptions *options);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(PbOptions, pb_options_clear)
