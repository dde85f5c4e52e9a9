/* Each of these functions describes the case whose kernels are in the file of the same name. */
#ifndef CASES_H
#define CASES_H

#include "bench.h"
#include "shorthand.h"

/* tiles.c */
void correlator(void);
void composite(void);
void despeckle(void);
void routes(void);
void wildfire(void);

/* structs.c */
void tracking(void);
void skinning(void);
void orbitals(void);

/* serial.c */
void equaliser(void);
void epidemic(void);
void warping(void);
void minhash(void);

/* chasing.c */
void percolation(void);
void rivers(void);
void flows(void);

/* sparse.c */
void elasticity(void);
void tastes(void);

/* divergent.c */
void collisions(void);
void shielding(void);
void queens(void);

#endif
