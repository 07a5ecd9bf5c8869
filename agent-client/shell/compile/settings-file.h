/* Looks into a file of assignments that is root's and public, such as /etc/os-release. */
#pragma once

#include "agent-client/shell/model/scope.h"

/* The last plain text that the file assigns to `name`, or NULL. */
const char *pb_settings_file_peek(const PbScope *scope, const char *path, const char *name);
