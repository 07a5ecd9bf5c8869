/* Reads from a command what it does to the file system, and adds that to the changes. A program
 * that is not known here may do anything. */
#pragma once

#include "agent-client/shell/model/scope.h"

void pb_footprint_add_command(const PbScope *scope, const PbState *state, const char *const *argv);

/* For a command whose arguments are known only at run time. */
void pb_footprint_add_template(const PbScope *scope, const char *program);
gboolean pb_footprint_is_known(const char *program);

/* For the target of a redirection. */
void pb_footprint_add_write(const PbScope *scope, const PbState *state, const char *path);
