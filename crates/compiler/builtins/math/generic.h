// The functions that float and double share, in the order in which they use each other.

#include "exact.h"
#include "nextafter.h"
#include "exp.h"
#include "log.h"
#include "power.h"
#include "trig.h"
#include "arc.h"
#include "erf.h"
