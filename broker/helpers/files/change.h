/* The actions that change a workspace. Each acts on a name in an open folder, with a call that
 * neither follows a link nor overwrites. */
#pragma once

#include "helpers/files/batch.h"

void pb_workspace_mkdir(PbBatch *batch);
void pb_workspace_rename(PbBatch *batch);
void pb_workspace_move(PbBatch *batch);
void pb_workspace_delete(PbBatch *batch);
