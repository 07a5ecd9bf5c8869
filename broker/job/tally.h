/* What a running job has done to files: its keeper, the steps that no copy takes back, and at the
 * end the member "changes" of its result. That member tells only what anybody may know. */
#pragma once

#include "execute/keeper.h"
#include "plan/bound/plan.h"

typedef struct PbTally PbTally;

/* NULL for a plan that can keep nothing. Such a plan is never rolled back, and the other functions
 * but pb_tally_free() take NULL and do nothing. */
PbTally *pb_tally_new(const PbPlan *plan, PbEntry *entry, PbEscalator escalator);
void pb_tally_free(PbTally *tally);

PbKeeper *pb_tally_get_keeper(const PbTally *tally);

/* Each as it starts. */
void pb_tally_note_step(PbTally *tally, const PbStep *step);
void pb_tally_note_file(PbTally *tally, const PbFile *file);
/* `problems` are sentences on the files that stay. */
void pb_tally_note_rollback(PbTally *tally, const GPtrArray *problems);

/* Closes the copies, and calls `done` then or at once. `changes` is JSON, or NULL for none. */
void pb_tally_close(PbTally *tally, void (*done)(const char *changes, gpointer data),
                    gpointer data);

/* The same member for a job that a crash has ended, or NULL. It waits for the disk. */
char *pb_tally_recover(const char *job);

/* The paths in that member, which may be NULL. */
GStrv pb_tally_list_paths(const char *changes);
