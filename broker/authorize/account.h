/* The PAM account check, through the account helper, which starts with the first question. Every
 * job has one before any step, so this is also where the broker finds out that sudo cannot start
 * the helpers, and turns to pkexec. */
#pragma once

#include "spawn/escalator.h"

#include <gio/gio.h>

void pb_account_check_async(PbEscalator configured, uid_t uid, GCancellable *cancellable,
                            GAsyncReadyCallback callback, gpointer data);

/* PB_ERROR_ACCESS_DENIED is PAM's refusal; any other error means that it could not be asked. */
gboolean pb_account_check_finish(GAsyncResult *result, GError **error);
