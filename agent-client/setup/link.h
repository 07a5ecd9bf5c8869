/* An agent's connection to the broker, as its user's settings have it. Only the settings of the
 * caller are read and written, and of them only planbroker's own entries change. */
#pragma once

#include "agent-client/setup/agents.h"

typedef struct {
    gboolean has_server;
    guint hooks; /* how many are there */
    guint missing_hooks;
    gboolean awaits_trust; /* Codex runs a hook only once its user has reviewed that */
} PbLink;

/* It runs nothing. Fails for a file that cannot be read. */
gboolean pb_link_examine(const PbAgent *agent, PbLink *link, GError **error);

typedef enum {
    PB_LINK_REMOVE = 1 << 0,
    PB_LINK_ONLY_SHOW = 1 << 1,
} PbLinkFlags;

/* Prints each change, and makes it. None is made unless all the files can be read. */
gboolean pb_link_change(const PbAgent *agent, PbLinkFlags flags, GError **error);
