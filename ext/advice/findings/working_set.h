#include "trace/working_set.h"
