/* The approver's console. It holds no power: the broker asks polkit about whoever sits at it. */
#pragma once

#include <glib.h>

/* Puts `job` before the approver or, where that is NULL, each pending job as it comes. Returns the
 * exit status. `notify` is a command for notify.h, or NULL. */
int pb_console_run(const char *job, gboolean own_only, const char *notify);
