/* The configuration file. Anything in it that is not understood is an error that names its line,
 * and so is a file that somebody other than root can change. */
#pragma once

#include "plan/language/node.h"
#include "spawn/escalator.h"

typedef struct {
    PbEscalator escalator;
    char *path;
    char **environment; /* AllowEnvironment, and SecretEnvironment behind PB_SECRET_MARK */
    gboolean audit_text;
    guint64 approval_timeout;
    guint64 session_idle_seconds;
    guint64 session_seconds; /* these two are 0 where there are none */
    guint64 grant_seconds;
    guint64 grace_seconds;
    guint64 idle_timeout;
    guint64 jobs_per_user;
    guint64 pending_per_user;
    guint64 jobs;
    guint64 output_bytes;
    guint64 copy_bytes;
    guint64 keep_seconds;
    guint64 kept_jobs_per_user;
    guint64 kept_ids_per_user;
    guint64 kept_bytes_per_user;
    guint64 audit_bytes_per_minute;
    PbLimits sandbox_limits;
} PbConfig;

/* A missing file gives the defaults. */
PbConfig *pb_config_load(const char *path, GError **error);
PbConfig *pb_config_parse(const char *text, GError **error);
void pb_config_free(PbConfig *config);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(PbConfig, pb_config_free)
