/* What the steps and files of one running plan share: the way to their helpers. */
#pragma once

#include "plan/bound/plan.h"
#include "spawn/channel.h"

typedef struct {
    PbEscalator escalator;
    const char *search_path;
    PbLimits sandbox_limits; /* for a sandbox, where no limits node sets them; enforceable here */
} PbRunSettings;

typedef struct PbWorkspaces PbWorkspaces;

typedef struct {
    const char *job;
    const PbPlan *plan;
    PbRunSettings settings;
    int drains[2]; /* the reading ends of the job's output */
    PbWorkspaces *workspaces;
    PbChannel *own_helper;
    PbChannel *spare;     /* forked from it while a step runs, for the next one */
    GPtrArray *lingering; /* PbChannel of steps that left processes; they drain once it closes */
} PbSite;

typedef struct {
    const PbAccount *account;
    gboolean escalated;
    const char *directory;
    const char *const *environment;
    const char *const *words;
    guint umask;
} PbErrand;

/* Sends `message`, a PB_WIRE_START or PB_WIRE_OPEN, to a helper of its own: for an escalated
 * errand a new sudo or pkexec process with the words as its argv, and otherwise a fork of the
 * requester's shared helper. */
PbChannel *pb_site_send(PbSite *site, const PbErrand *errand, PbWireMessage message,
                        GError **error);
