/* Runs the command of --notify for each event, in the main context of the calling thread.
 *
 * The command is its user's own, and is split into words once. What a requester wrote reaches it
 * only as JSON on standard input, and escaped in the environment: never as an argument, and never
 * through a shell. It gets no terminal, and nothing waits for it. The commands about one job run
 * one after the other. */
#pragma once

#include "agent-client/connection/snapshot.h"

typedef struct PbMessenger PbMessenger;

PbMessenger *pb_messenger_new(const char *command, GError **error);

/* `job` is as it was when its question was first seen, and `state` is its state now. */
void pb_messenger_tell(PbMessenger *messenger, const PbSnapshot *job, gboolean waits,
                       const char *state);

/* Gives the commands that long, and kills those that are left. */
void pb_messenger_finish(PbMessenger *messenger, guint seconds);

/* Only while no command runs. */
void pb_messenger_free(PbMessenger *messenger);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(PbMessenger, pb_messenger_free)
