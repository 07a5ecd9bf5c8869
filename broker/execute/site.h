/* What the steps and files of one running plan share: the way to their helpers. */
#pragma once

#include "execute/terminal.h"
#include "plan/bound/plan.h"
#include "spawn/channel.h"

typedef struct {
    PbEscalator escalator;
    const char *search_path;
    PbLimits sandbox_limits; /* for a sandbox, where no limits node sets them; enforceable here */
    guint question_seconds;  /* how long a question may wait */
} PbRunSettings;

typedef struct PbDirectories PbDirectories;
typedef struct PbWorkspaces PbWorkspaces;

typedef struct {
    const char *job;
    const PbPlan *plan;
    const gboolean *answered; /* as in PbRunSetup */
    PbRunSettings settings;
    int drains[2];        /* the reading ends of the job's output */
    PbTerminal *terminal; /* or NULL */
    PbDirectories *directories;
    int lifeline;
    int stop_signal; /* for the steps that are being stopped now, as PB_WIRE_STOP takes it */
    PbWorkspaces *workspaces;
    PbChannel *own_helper;
    PbChannel *spare;     /* forked from it while a step runs, for the next one */
    GPtrArray *lingering; /* PbChannel of steps that left processes; they drain once it closes */
    guint groups;         /* how many have been made */
    gint64 paused;        /* for how long the plan's clock has stood still */
    gint64 pause_began;   /* or 0 while it runs */
} PbSite;

/* The plan's clock, in microseconds, by which deadlines go. */
gint64 pb_site_get_time(const PbSite *site);
/* What a helper is told of `deadline`, in milliseconds. It lies a little later, so the daemon acts
 * first. */
guint64 pb_site_tell_deadline(const PbSite *site, gint64 deadline);

/* Where an errand starts. */
typedef struct {
    const char *directory; /* as it was shown */
    int held;              /* or -1, and it is looked up by name */
    guint32 flags;         /* PB_WIRE_DIRECT and PB_WIRE_FOREIGN */
    const char *relative;  /* the way from there to the program or file, or NULL */
} PbAnchor;

#define PB_NO_ANCHOR ((PbAnchor){"/", -1})

typedef struct {
    const PbAccount *account;
    gboolean escalated;
    PbAnchor anchor;
    const char *const *words;
    guint umask;
    const char *const *environment; /* these two may be NULL */
    const char *const *guarded;
    PbChannel *helper; /* from pb_site_summon(), or NULL; pb_site_send() takes it */
} PbErrand;

/* Has the escalator start a helper for this command line. The helper does nothing until it gets its
 * errand, and exits if the channel is freed first. On failure, pb_site_send() finds out why. */
PbChannel *pb_site_summon(const PbSite *site, const PbAccount *account, const char *const *words);

/* Sends `message`, a PB_WIRE_START or PB_WIRE_OPEN, to a helper of its own: for an escalated
 * errand a new sudo or pkexec process with the words as its argv, and otherwise a fork of the
 * requester's shared helper. */
PbChannel *pb_site_send(PbSite *site, const PbErrand *errand, PbWireMessage message,
                        GError **error);
