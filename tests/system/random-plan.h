/* A random plan of probe steps, written twice: as a request and as a bash script for root. */
#pragma once

#include <glib.h>

typedef struct {
    GString *request;
    GString *script;
} PbtRandomPlan;

/* The requester is alice. The plan sets TEST_ variables and writes files in /srv/test/files. */
void pbt_random_plan_init(PbtRandomPlan *plan, guint32 seed);
void pbt_random_plan_clear(PbtRandomPlan *plan);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(PbtRandomPlan, pbt_random_plan_clear)
