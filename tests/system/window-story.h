/* A new user's first plan in the window, from its notification to its undo. */
#pragma once

#include "desktop.h"

void story_play(Agent agent);
