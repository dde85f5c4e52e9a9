/* The list of the untuned cases. The other C files hold their data, references and launches. */
#include "cases.h"

const Case cases[] = {
    CASE(correlator),
    CASE(composite),
    CASE(despeckle),
    CASE(routes),
    CASE(wildfire),
    CASE(tracking),
    CASE(skinning),
    CASE(orbitals),
    CASE(equaliser),
    CASE(epidemic),
    CASE(warping),
    CASE(minhash),
    CASE(percolation),
    CASE(rivers),
    CASE(flows),
    CASE(elasticity),
    CASE(tastes),
    CASE(collisions),
    CASE(shielding),
    CASE(queens),
    {0},
};
