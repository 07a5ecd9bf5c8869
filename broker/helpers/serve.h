/* What both root helpers do first, and their loop of one process for each request. */
#pragma once

#include "common/wire.h"

/* Returns the daemon's socket, taken from standard input, or exits. */
int pb_serve_begin(void);

/* Forks for each PB_WIRE_FORK, and exits when the daemon closes the socket. It returns only in
 * a child, with the request, whose PB_SLOT_CHANNEL is that child's socket. */
PbWireMessage pb_serve_fork(int daemon);
