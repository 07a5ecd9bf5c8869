/* Which of sudo and pkexec starts the root helpers, and what stands in sudo's way.
 *
 * Our sudoers file cannot turn a site's settings off, since sudo-rs reads it too. So the broker
 * learns of such a setting from a helper that failed under it, before that helper did anything. */
#pragma once

#include <glib.h>

typedef enum {
    PB_ESCALATOR_AUTO,
    PB_ESCALATOR_SUDO,
    PB_ESCALATOR_PKEXEC,
} PbEscalator;

extern const char *const PB_ESCALATOR_NAMES[];

/* A setting of sudo's under which the helpers cannot work. */
typedef struct {
    const char *cause; /* names the setting */
    const char *mend;  /* gives the line that turns it off for the broker */
} PbObstacle;

/* Turns "auto" into the one to use now: sudo, unless it is missing, or has an obstacle while
 * pkexec is there. */
PbEscalator pb_escalator_choose(PbEscalator configured);

/* The words that go before a helper's own. */
const char *const *pb_escalator_get_command(PbEscalator escalator);

/* Takes note of how a sudo ended whose helper never answered. Returns the obstacle that this
 * shows, or NULL. */
const PbObstacle *pb_escalator_note_failure(int wait_status, const char *complaints);

/* Takes note that a helper answered under sudo. */
void pb_escalator_note_success(void);

/* The obstacle that sudo is known to have, or NULL. */
const PbObstacle *pb_escalator_get_obstacle(void);

/* Whether, since the last call, sudo has met an obstacle or its files have changed. A helper that
 * started before then says nothing about the next one. A change also gives sudo another try. */
gboolean pb_escalator_take_news(void);
