/* The method Changes: what a job did to files, as far as its caller may read that. */
#pragma once

#include "bus/call.h"

void pb_comparison_handle(PbCall *call);
