/* The terminal of a job: its requester's keys and screen, which are pipes, and for each step a new
 * pseudo-terminal between them. One step has it at a time. No descriptor of the requester's gets
 * here, and what is typed goes nowhere but to the running step. */
#pragma once

#include <glib.h>

typedef struct PbTerminal PbTerminal;
typedef struct PbPty PbPty;

typedef struct {
    guint16 rows;
    guint16 columns;
} PbWindow;

/* A step has stopped and all its output is on the screen's pipe, or that is over. */
typedef void (*PbSuspensionHandler)(gboolean suspended, gpointer data);

PbTerminal *pb_terminal_new(PbSuspensionHandler handler, gpointer data);
void pb_terminal_free(PbTerminal *terminal);

/* The terminal reads `keys` and writes to `screen`. It takes the place of the steps' outputs
 * `screen` and `other`, which may be the same. All three stay the caller's. */
gboolean pb_terminal_connect(PbTerminal *terminal, int keys, int screen, int other, GError **error);

/* Whether `fd` is one of those outputs. `terminal` may be NULL. */
gboolean pb_terminal_stands_for(const PbTerminal *terminal, int fd);

/* A window without rows or columns changes nothing. */
void pb_terminal_resize(PbTerminal *terminal, PbWindow window);
void pb_terminal_resume(PbTerminal *terminal);

typedef struct {
    void (*drained)(gpointer data); /* from the main loop; it closes the PbPty */
    void (*resumed)(gpointer data);
} PbPtyEvents;

PbPty *pb_pty_open(PbTerminal *terminal, const PbPtyEvents *events, gpointer data, GError **error);
void pb_pty_close(PbPty *pty);

/* It stays the PbPty's. */
int pb_pty_get_slave(const PbPty *pty);

/* The step has stopped. */
void pb_pty_suspend(PbPty *pty);

/* The step has ended, and gets no more keys. `drained` follows once its output is passed on. */
void pb_pty_drain(PbPty *pty);
