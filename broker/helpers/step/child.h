/* What runs in the helper's child to start a step's program, under the step's identity. */
#pragma once

#include "helpers/step/order.h"

/* Answers on `parent`, a socket that closes on exec. */
_Noreturn void pb_child_start(const PbOrder *order, int parent);
