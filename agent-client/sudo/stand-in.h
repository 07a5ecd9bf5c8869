/* Stands in for sudo: takes its command line, and runs the command through the broker. */
#pragma once

#include "agent-client/connection/connection.h"

/* `arguments` are those after sudo's name. Returns the exit status. */
int pb_stand_in_run(PbConnection *broker, const char *const *arguments);
