/* The table from a D-Bus method to who may call it and what it does. A method that is not in it
 * is refused. */
#pragma once

#include "bus/call.h"

/* Takes the call. */
void pb_methods_dispatch(PbCall *call, GDBusMessage *message);
