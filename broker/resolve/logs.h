/* Whether a path is a log's, as the unprivileged daemon sees it. */
#pragma once

#include "plan/bound/inspection.h"

/* A PbLookAtLog. It may hang. */
PbLogSight pb_logs_look(const char *path, const PbAccount *requester);
