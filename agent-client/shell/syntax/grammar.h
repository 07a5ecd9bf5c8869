/* The grammar: lists, pipelines, and simple and compound commands. */
#pragma once

#include "agent-client/shell/syntax/script.h"

/* `text` must last as long as the arena. */
PbScript *pb_script_parse(PbArena *arena, const char *text);
