/* The approver's keyboard and screen. What was typed before a question or a page appeared is
 * thrown away, so an answer is always an answer to what is on the screen. */
#pragma once

#include <gio/gio.h>

typedef enum {
    PB_TERMINAL_ANSWERED,
    PB_TERMINAL_OBSOLETE, /* the question no longer stands */
    PB_TERMINAL_CLOSED,   /* by Ctrl-C, Ctrl-D or a hang-up */
} PbTerminalEvent;

/* `stands` is asked before an answer is taken, and when `doubted` is cancelled. */
typedef struct {
    gboolean (*stands)(gpointer data);
    gpointer data;
    GCancellable *doubted;
} PbOpenQuestion;

gboolean pb_terminal_is_present(void);

/* Reads a line into *answer, without the spaces around it. */
PbTerminalEvent pb_terminal_ask(const PbOpenQuestion *question, const char *prompt, char **answer);

/* Prints `lines` a screen at a time. *whole is FALSE when the reader stopped before the end. */
PbTerminalEvent pb_terminal_page(const PbOpenQuestion *question, GPtrArray *lines, gboolean *whole);
