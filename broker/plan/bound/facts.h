/* What the machine says about a plan's accounts and programs: plain data, gathered elsewhere. */
#pragma once

#include "plan/bound/effects.h"

#include <sys/types.h>

/* An identity: an account, and perhaps another group than its own. */
typedef struct {
    char *name; /* "USER", or with another group "USER:GROUP" */
    char *home;
    uid_t uid;
    gid_t gid;
    gboolean is_root; /* uid 0, or the broker's own account */
    char *user;
    char *group; /* or NULL */
} PbAccount;

/* What a command's arguments lead to. */
typedef struct {
    gboolean opaque;
    gboolean wraps; /* another program */
    gboolean late;  /* a wrapped program was not found */
    char *
        changeable_path; /* the first that others can change, or NULL; empty if not all were seen */
    GPtrArray *paths;    /* all that were looked at, and NULL */
    const char *const *innermost; /* the argv that its wrappers come to, or NULL */
    char *directory;              /* in which that starts */
} PbReach;

typedef struct {
    char *path;      /* canonical directory and given name; NULL when it was not found */
    char *real_name; /* of the file that it leads to */
    gboolean changeable;
    gboolean missing; /* plainly absent, as opposed to out of the daemon's sight */
    gboolean is_link;
    PbReach reach;
    gboolean inspects;
    GPtrArray *unseen_logs; /* with that: the paths of those that may be links, and NULL */
} PbProgram;

typedef struct {
    PbAccount *requester;
    uid_t login;          /* who logged in to the requester's session; without one, the requester */
    GHashTable *accounts; /* name in the plan -> PbAccount; without those that do not exist */
    GArray *programs;     /* PbProgram, one for each step */
    GPtrArray *step_effects; /* PbEffects, one for each step */
    GPtrArray *file_effects; /* and for each file */
    PbEffects *keep;         /* the paths that a keep names */
    const PbAccount *keeper; /* who reads those */
    char *seal;              /* see pb_plan_get_seal(); may be NULL */
} PbFacts;

PbAccount *pb_account_new(const char *name, const char *home, uid_t uid, gid_t gid,
                          gboolean is_root);
/* Makes it the identity of that account with this group, unless that is the account's own. */
void pb_account_set_group(PbAccount *account, const char *group, gid_t gid);
void pb_account_free(PbAccount *account);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(PbAccount, pb_account_free)

/* Takes `requester`. */
PbFacts *pb_facts_new(PbAccount *requester, guint steps, guint files);
void pb_facts_free(PbFacts *facts);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(PbFacts, pb_facts_free)

/* The account of a context's `user`, or NULL. */
const PbAccount *pb_facts_find_account(const PbFacts *facts, const char *user);

/* A second name for the requester's uid can have other groups, so it is another identity. */
gboolean pb_facts_is_escalated(const PbFacts *facts, const PbAccount *account);
