/* Transient systemd units, made over D-Bus: a slice for each limits node, and a scope for each
 * step under one or with background processes. A scope takes a process that exists already and
 * is held, so no command line passes through systemd and no instruction runs outside it. */
#pragma once

#include "plan/bound/plan.h"

#include <gio/gio.h>

/* Clears those of `limits` that this machine cannot enforce, and names one of them, or NULL. */
const char *pb_limits_keep_enforceable(PbLimits *limits);

typedef struct PbGroup PbGroup;

/* `parent` is the enclosing group or NULL. `serial` is unique within the job. */
PbGroup *pb_group_new(PbGroup *parent, const char *job, guint serial, const PbLimits *limits);
void pb_group_unref(PbGroup *group);

/* Those of `limits` that neither `group`, which may be NULL, nor an enclosing group sets. */
PbLimits pb_group_subtract(const PbGroup *group, PbLimits limits);

/* Moves `pid` into a scope of its own, within `group` unless that is NULL, and finishes once the
 * kernel shows it there under the limits. `name` is unique within the job. */
void pb_group_enter_async(PbGroup *group, const char *job, const char *name, pid_t pid,
                          GCancellable *cancellable, GAsyncReadyCallback callback, gpointer data);
gboolean pb_group_enter_finish(GAsyncResult *result, GError **error);

/* The limit of this group or an enclosing one that was hit since the last call, or NULL. */
const char *pb_group_take_hit(PbGroup *group);

/* Keeps the slices when the groups go, for processes that stay in the background. */
void pb_group_keep(PbGroup *group);

/* Stops the empty slices that background processes or a crash left. For when no job runs. */
void pb_limits_sweep(void);
