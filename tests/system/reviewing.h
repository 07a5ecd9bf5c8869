/* alice at planbroker-review, on a whole desktop: GNOME Shell, or openbox with dunst and
 * mate-polkit. She sees it as a screen reader does. Call desktop_log_in() first. */
#pragma once

#include "desktop.h"
#include "widgets.h"

#define ROTATION "/etc/logrotate.d/shop"
#define ROTATION_WITH(lines)                                                                       \
    "/var/log/shop/*.log {\n    daily\n" lines "    missingok\n    notifempty\n}\n"
#define OLD_ROTATION ROTATION_WITH("    rotate 4\n")
#define NEW_ROTATION ROTATION_WITH("    rotate 14\n    compress\n")

typedef struct Review Review;

/* Starts the desktop, and the watcher by its autostart entry. */
Review *review_new(Agent agent);
/* Fails the test if the program has complained, or does not end well. */
void review_free(Review *review);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Review, review_free)

void review_stop_watcher(void);
/* `variables` are a shell's assignments. */
void review_start_watcher(const char *variables);

/* Runs planbroker-review, with a job or "", and waits for its window. */
void review_open(const char *job);
void review_close(void);
void review_resize(int width, int height);

/* What dunst has printed of each notification so far, and how many it shows now. */
const char *review_get_notices(void);
guint review_count_notices(void);
/* Waits for one whose title holds `part`, and clicks it. */
void review_click_notice(const char *part);

/* Of the whole screen, as /var/tmp/pictures/NAME.png. */
void review_take_picture(const char *name);

gboolean review_shows(Role role, const char *part);
void review_wait_for(Role role, const char *part);
void review_wait_for_output(const char *part);
gboolean review_is_ready(const char *button);
void review_wait_until_ready(const char *button);
/* Waits until the button is on. */
void review_press(const char *button);
/* With the pointer, at once. */
void review_click(Role role, const char *part);
/* In xdotool's words. */
void review_keys(const char *keys);
void review_type(const char *text);

/* Types the administrator's password into the dialog that holds `part`. */
void review_give_password(const char *part);

/* Starts alice's "planctl run" of 40 steps, which change ROTATION. It waits at the gate after step
 * 20. */
PbtProcess *review_run_long_plan(void);
