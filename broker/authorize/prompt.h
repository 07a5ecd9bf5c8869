/* A check with which polkit may prompt. Each has a bus connection of its own, and is withdrawn by
 * closing that: polkitd 122 deadlocks if CancelCheckAuthorization meets the failure of the prompt's
 * agent, but safely closes the prompts of a caller that has left. */
#pragma once

#include <polkit/polkit.h>

/* Cancelling closes the prompt, and the callback comes after that. */
void pb_prompt_open_async(const char *bus_name, const char *action, PolkitDetails *details,
                          GCancellable *cancellable, GAsyncReadyCallback callback, gpointer data);
PolkitAuthorizationResult *pb_prompt_open_finish(GAsyncResult *result, GError **error);
