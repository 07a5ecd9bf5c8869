/* What runs in the helper's child to open a file or directory, under the order's identity. */
#pragma once

#include "helpers/step/order.h"

/* The words are a mode and a path, and for a sandbox a path beneath that one. Where the order has a
 * relative path, that is opened instead, from the held directory. Answers on `parent`. */
_Noreturn void pb_open_for_daemon(const PbOrder *order, int parent);
