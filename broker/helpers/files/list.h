/* The list action: one JSON object, in ASCII, with an entry a line. */
#pragma once

#include "helpers/files/batch.h"

void pb_workspace_list(PbBatch *batch);
