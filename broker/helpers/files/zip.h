/* The zip action. The archive holds folders and regular files, under names that unpack safely.
 * What may lead out of the workspace is left out, with a line on standard error. */
#pragma once

#include "helpers/files/batch.h"

void pb_workspace_zip(PbBatch *batch);
