/* A login of alice on an X server of 1024 by 768 pixels, with a real polkit agent. */
#pragma once

#include "harness.h"

#define DESKTOP_WIDTH 1024
#define DESKTOP_HEIGHT 768

typedef enum {
    AGENT_MATE,
    AGENT_LXDE,
    AGENT_GNOME, /* these two are only in the machines of "tools/test --full" */
    AGENT_KDE,
} Agent;

typedef struct Desktop Desktop;

typedef struct {
    char *window;    /* NULL under GNOME and KDE */
    char *text;      /* the message; except under GNOME and KDE, in the rows that the agent drew */
    int text_height; /* only under GNOME and KDE */
    int height;      /* under GNOME and KDE, from the message to the buttons */
    gboolean fits;   /* the message, the password field and the buttons are on the screen */
} Dialog;

/* Makes this process, and all that it starts afterwards, part of the login. Once a program.
 * `name` is the desktop's, as a display manager gives it to logind. */
void desktop_log_in(const char *name);

/* Returns once the agent listens. */
Desktop *desktop_new(Agent agent);
/* The same on a laptop's 1366 by 768, with a session bus and a window manager. */
Desktop *desktop_new_whole(Agent agent);
void desktop_free(Desktop *desktop);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Desktop, desktop_free)

/* These two are for a whole desktop: a shell command of alice's in its session, and the connection
 * for widgets.h. */
PbtProcess *desktop_start(const char *command);
GDBusConnection *desktop_get_widgets(void);

/* Waits until a dialog has drawn a message that holds `part`, and asks for the password. */
Dialog *desktop_wait_for_dialog(const char *part);
void dialog_free(Dialog *dialog);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Dialog, dialog_free)

guint desktop_count_dialogs(void);
/* How often any dialog has drawn a text that holds `part`. Not under GNOME and KDE. */
guint desktop_count_drawn(const char *part);
void desktop_forget_drawn(void);
gboolean desktop_has_refused_password(void);

void dialog_type_password(const Dialog *dialog, const char *user);
void dialog_dismiss(const Dialog *dialog);
/* Presses Escape in each of the agent's windows until no dialog is left. */
void desktop_dismiss_all(void);
