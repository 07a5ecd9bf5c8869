/* The table from a D-Bus method to who may call it and what it does. A method that is not in it
 * is refused. */
#pragma once

#include "job/registry.h"

/* Takes the call. */
void pb_methods_dispatch(PbCall *call, GDBusMessage *message);
